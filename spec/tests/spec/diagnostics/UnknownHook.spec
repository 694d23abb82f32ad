hook md5: digest
table names of string
file Names { names: list[u8] of hash md4 u64 }
