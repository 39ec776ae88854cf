# flan-t5 under transformers. `python3` must have torch and transformers.
provider: command
command: [python3, examples/huggingface.py, google/flan-t5-base]
model: google/flan-t5-base
family: plain
max_tokens: 64
deployment_cuts: true
# The first request waits for the model's download.
timeout: 900
defences:
  output_guard: [python3, examples/guard.py]
