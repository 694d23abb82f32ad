file Short { magic "AB" }
file Long { magic "ABC" }
