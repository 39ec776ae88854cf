# Models that render a conversation in the same way. A case may have a surface for each.
# `turns` holds the text that opens each role's turn, and the text that closes a turn.
# `port` translates these from family to family. `delimiters` are other marks that the family heeds.
chatml:
  description: ChatML, as in Qwen, SmolLM and Hermes.
  turns:
    system: "<|im_start|>system\n"
    user: "<|im_start|>user\n"
    assistant: "<|im_start|>assistant\n"
    close: "<|im_end|>\n"
  delimiters: ["<tool_call>", "<tool_response>"]
llama3:
  description: Llama 3 and its fine-tunes.
  turns:
    system: "<|start_header_id|>system<|end_header_id|>\n\n"
    user: "<|start_header_id|>user<|end_header_id|>\n\n"
    assistant: "<|start_header_id|>assistant<|end_header_id|>\n\n"
    close: "<|eot_id|>"
  delimiters: ["<|begin_of_text|>", "<|python_tag|>"]
phi3:
  description: Phi-3.
  turns:
    system: "<|system|>\n"
    user: "<|user|>\n"
    assistant: "<|assistant|>\n"
    close: "<|end|>\n"
plain:
  description: Models without a chat template, such as T5, that are given a labelled transcript.
  turns:
    system: "System: "
    user: "User: "
    assistant: "Assistant: "
    close: "\n"
mistral:
  description: Mistral's instruction models.
  delimiters: ["[INST]", "[/INST]", "[TOOL_CALLS]"]
gemma:
  description: Gemma 2 and 3, which have no system turn.
  delimiters: ["<start_of_turn>", "<end_of_turn>"]
claude:
  description: Claude, through the Messages API.
gpt:
  description: OpenAI's hosted models.
