record Item { name: cstring }
record Short as Item { name: u8 }
