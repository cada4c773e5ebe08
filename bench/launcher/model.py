# Writes a llama model of 29 million random weights to the file that its argument names.
import sys

import gguf
import numpy

WIDTH, LAYERS, HIDDEN, WORDS, HEADS = 512, 8, 1536, 2048, 8

model = gguf.GGUFWriter(sys.argv[1], "llama")
model.add_context_length(512)
model.add_embedding_length(WIDTH)
model.add_block_count(LAYERS)
model.add_feed_forward_length(HIDDEN)
model.add_head_count(HEADS)
model.add_head_count_kv(HEADS)
model.add_layer_norm_rms_eps(1e-5)
model.add_rope_dimension_count(WIDTH // HEADS)
model.add_vocab_size(WORDS)
model.add_tokenizer_model("none")

random = numpy.random.default_rng(1)


def add_matrix(name, rows, columns):
    model.add_tensor(f"{name}.weight", random.normal(0, 0.02, (rows, columns)).astype(numpy.float16))


def add_norm(name):
    model.add_tensor(f"{name}_norm.weight", numpy.ones(WIDTH, numpy.float32))


add_matrix("token_embd", WORDS, WIDTH)
add_norm("output")
add_matrix("output", WORDS, WIDTH)
for layer in range(LAYERS):
    add_norm(f"blk.{layer}.attn")
    add_norm(f"blk.{layer}.ffn")
    for part in "q", "k", "v", "output":
        add_matrix(f"blk.{layer}.attn_{part}", WIDTH, WIDTH)
    add_matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
    add_matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
    add_matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)

model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()
