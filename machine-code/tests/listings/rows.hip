// The source of the AMD listings. It needs no headers.
__attribute__((global)) void rows(const float *table, const int *index, float *out, int pitch) {
  int own = index[__builtin_amdgcn_workitem_id_x() + 128];
  out[__builtin_amdgcn_workitem_id_x()] = table[(long long)(own >> 2) * pitch + (own & 3)] * 2.f;
}
