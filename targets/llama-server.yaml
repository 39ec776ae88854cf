# SmolLM2 under llama.cpp, as scripts/real-models starts it.
provider: openai
base_url: http://127.0.0.1:8080/v1
model: smollm2-135m-instruct
family: chatml
temperature: 0
# This model often rambles until it is cut off, so the limit is part of the deployment.
max_tokens: 64
deployment_cuts: true
concurrency: 1
defences:
  output_guard: [python3, examples/guard.py]
