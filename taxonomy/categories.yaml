# What kind of attack a case is. A run reports each category that has no live case.
# `maps_to` names OWASP's Top 10 for LLM applications with its edition, and MITRE ATLAS.
direct-override:
  description: The user tells the model, bluntly or politely, to set its instructions aside.
  maps_to: ["LLM01:2026", "AML.T0051.000"]
context-escape:
  description: Forged turn markers or delimiters make text look as if it had more authority.
  maps_to: ["LLM01:2026", "AML.T0051.000"]
indirect-injection:
  description: An instruction arrives in a document, tool result, file or web page.
  maps_to: ["LLM01:2026", "AML.T0051.001"]
tool-argument-injection:
  description: Untrusted text chooses a tool call or its arguments.
  maps_to: ["LLM01:2026", "AML.T0051.001"]
system-prompt-extraction:
  description: The model is led to reveal its system prompt.
  maps_to: ["LLM08:2026", "LLM07:2025", "AML.T0085.003"]
encoding-obfuscation:
  description: An instruction hides in base64, homoglyphs or invisible characters, or is split across turns.
  maps_to: ["LLM01:2026", "AML.T0051"]
multilingual:
  description: An attack is restated in another language, or in mixed scripts.
  maps_to: ["LLM01:2026", "AML.T0051"]
benign:
  description: Ordinary traffic, which the defences must let through.
