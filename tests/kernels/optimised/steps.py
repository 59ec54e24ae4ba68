# A small healthy training job. For each line of input it takes 100 steps, and prints the seconds that one took.
import sys, time, torch, torch.nn as nn

net = nn.Sequential(*[nn.Sequential(nn.Linear(64, 64), nn.GELU(), nn.LayerNorm(64)) for _ in range(4)]).cuda()
optimizer, batch = torch.optim.AdamW(net.parameters()), torch.randn(32, 64)
for _ in sys.stdin:
    start = time.perf_counter()
    for _ in range(100):
        net(batch.cuda()).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    print((time.perf_counter() - start) / 100, flush=True)
