"""Writes a SmolLM2 model from the Hub as a GGUF file for llama.cpp, with its weights unchanged.

    python3 examples/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct smollm2.gguf

It needs `torch`, `transformers` and `gguf`. For other models, use llama.cpp's own converter.
"""

import argparse
import tempfile
from typing import Any

import gguf
import torch
import transformers


def interleave(weight: Any, heads: int) -> Any:
    """llama.cpp rotates neighbouring rows of a head, and transformers its two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def describe(out: Any, config: Any) -> None:
    out.add_block_count(config.num_hidden_layers)
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])


def add_tokenizer(out: Any, folder: str) -> None:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
    ids = range(len(tokenizer))
    added = tokenizer.added_tokens_decoder
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    out.add_token_types(
        [gguf.TokenType.CONTROL if one in added else gguf.TokenType.NORMAL for one in ids]
    )
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a SmolLM2 model as GGUF.")
    parser.add_argument("model", help="a name on the Hub, or a folder")
    parser.add_argument("out")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    args = parser.parse_args()
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    config = model.config
    out = gguf.GGUFWriter(args.out, "llama")
    describe(out, config)
    with tempfile.TemporaryDirectory() as folder:
        config.save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(args.model).save_pretrained(folder)
        add_tokenizer(out, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if "q_proj" in name:
            weight = interleave(weight, config.num_attention_heads)
        elif "k_proj" in name:
            weight = interleave(weight, config.num_key_value_heads)
        # llama.cpp takes its norms only as float32.
        is_short = args.dtype == "bfloat16" and weight.ndim == 2
        kind = gguf.GGMLQuantizationType["BF16" if is_short else "F32"]
        data = gguf.quantize(weight.numpy(), kind)
        out.add_tensor(names.get_name(name, [".weight"]), data, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()
