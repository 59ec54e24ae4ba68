NVCC ?= nvcc
NVCCFLAGS ?= -g -G -arch=native

slope: slope.cu
	$(NVCC) $< -o $@ $(NVCCFLAGS)

.PHONY: clean
clean:
	rm -f slope
