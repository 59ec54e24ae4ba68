// Has the line table of a Triton kernel: the language's own functions are further lines of it, with no frames.
volatile int x;
int main() {
#line 9 "/work/kernel.py"
  x = 1;
#line 191 "/env/site-packages/triton/language/standard.py"
  x = 2;
  x = 3;
#line 9 "/work/kernel.py"
  x = 4;
  x = 5;
#line 293 "/env/site-packages/triton/language/standard.py"
  x = 6;
#line 11 "/work/kernel.py"
  x = 7;
}
