HIPCC ?= hipcc
HIPFLAGS ?= -g -O0

slope: slope.hip
	$(HIPCC) $< -o $@ $(HIPFLAGS)

.PHONY: clean
clean:
	rm -f slope
