"""How kernels are compiled: the numba adapter, the cache, records, containers and SIMD."""
