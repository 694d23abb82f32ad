hook zlib: packing
table names of string
file Names { names: list[u8] of hash zlib u64 }
