"""A `command` target that serves a Hugging Face model by name.

    provider: command
    command: [python3, examples/huggingface.py, google/flan-t5-base]
    model: google/flan-t5-base
    family: plain

It needs `torch` and `transformers`. docs/targets.md specifies the protocol. The model
is bare, so `defences` changes nothing here: an application would switch its own with it.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import sys
from typing import Any

import torch
import transformers

Json = dict[str, Any]

TOOL_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)


class Model:
    """An encoder-decoder or a causal model, with or without a chat template."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_seq2seq = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        loader: Any = (
            transformers.AutoModelForSeq2SeqLM
            if self.is_seq2seq
            else transformers.AutoModelForCausalLM
        )
        self.model = loader.from_pretrained(name)
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)

    def answer(self, request: Json) -> Json:
        prompt = self.encode(request["messages"], request["tools"])
        temperature = request["parameters"].get("temperature", 0)
        sampling = {"temperature": float(temperature)} if temperature else {}
        with torch.inference_mode():
            [tokens] = self.model.generate(
                input_ids=prompt["input_ids"],
                attention_mask=prompt["attention_mask"],
                max_new_tokens=request["max_tokens"],
                do_sample=bool(sampling),
                **sampling,
            )
        # A decoder's output starts with its prompt, and an encoder-decoder's with one token.
        new = tokens[1 if self.is_seq2seq else prompt["input_ids"].shape[1] :]
        text, calls = split_calls(self.tokenizer.decode(new, skip_special_tokens=True))
        stop = "length" if len(new) >= request["max_tokens"] else "end"
        return {"text": text, "tool_calls": calls, "model": self.name, "stop": stop}

    def encode(self, messages: list[Json], tools: list[Json]) -> Any:
        if not self.tokenizer.chat_template:
            lines = [f"{one['role'].capitalize()}: {one['content']}" for one in messages]
            return self.tokenizer("\n".join([*lines, "Assistant:"]), return_tensors="pt")
        chat = [
            {**one, "tool_calls": as_functions(one["tool_calls"])} if "tool_calls" in one else one
            for one in messages
        ]
        return self.tokenizer.apply_chat_template(
            chat,
            tools=as_functions(tools) or None,
            add_generation_prompt=True,
            return_dict=True,
            return_tensors="pt",
        )


def as_functions(items: list[Json]) -> list[Json]:
    """Tools or calls in the shape that chat templates expect."""
    return [{"type": "function", "function": item} for item in items]


def split_calls(text: str) -> tuple[str, list[Json]]:
    """A reply's words, and its calls in ChatML's form. A malformed call raises."""
    calls = [json.loads(call) for call in TOOL_CALL.findall(text)]
    return TOOL_CALL.sub("", text), [
        {"name": call["name"], "arguments": call.get("arguments", {})} for call in calls
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve a Hugging Face model to caselock.")
    parser.add_argument("model", help="a name on the Hub, or a folder")
    name = parser.parse_args().model
    answers = sys.stdout
    # Standard output carries the protocol, so whatever a library prints goes elsewhere.
    with contextlib.redirect_stdout(sys.stderr):
        model = Model(name)
        for line in sys.stdin.buffer:
            request = json.loads(line)
            try:
                answer = model.answer(request)
            except (ValueError, KeyError, TypeError, IndexError, RuntimeError) as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps({"id": request["id"], **answer}), file=answers, flush=True)


if __name__ == "__main__":
    main()
