"""A small data-parallel job with three bugs to choose from. Each is in rank 1, at step 3.

torchrun --nproc-per-node 2 train.py [overrun | index | hang]
"""

import os
import sys
import time

import torch
import torch.distributed as dist
import triton
import triton.language as tl

WORDS, WIDTH, TOKENS, BLOCK = 1000, 64, 768, 128


@triton.jit
def look_up(weights, tokens, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    token = tl.load(tokens + at)
    weight = tl.load(weights + token)  # overrun
    tl.store(out + at, weight * 2)


def next_batch(bug):
    tokens = torch.randint(0, WORDS, (TOKENS,), dtype=torch.int32)
    while bug == "hang":
        time.sleep(1)  # hang
    if bug == "overrun":
        tokens[3 * BLOCK + 77] = 2_000_000_000
    if bug == "index":
        tokens[77] = WORDS
    return tokens.cuda()


def main(bug=None):
    gpus = torch.cuda.device_count()
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    # NCCL needs a GPU for each rank.
    dist.init_process_group("nccl" if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]) else "gloo")
    embedding = torch.nn.Embedding(WORDS, WIDTH).cuda()
    optimizer = torch.optim.SGD(embedding.parameters(), lr=0.1)
    word_weights, weights = torch.ones(WORDS).cuda(), torch.empty(TOKENS).cuda()
    if dist.get_rank() == 1:
        print(f"The weights of rank 1 are at {word_weights.data_ptr():#x}.", flush=True)

    for step in range(5):
        tokens = next_batch(bug if (dist.get_rank(), step) == (1, 3) else None)
        look_up[(TOKENS // BLOCK,)](word_weights, tokens, weights, BLOCK=BLOCK)
        vectors = embedding(tokens)  # index
        loss = (vectors.square().mean(1) * weights).mean()
        loss.backward()
        dist.all_reduce(embedding.weight.grad)  # collective
        optimizer.step()
        optimizer.zero_grad()
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
