record Word {
    text: cstring
    align 4
}
record Line { words: list[u8] of Word }
file Text { lines: stream of Line }
