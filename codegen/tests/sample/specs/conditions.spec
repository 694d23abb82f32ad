//! Conditions that random values almost never satisfy.

versions {
    1
    2
    3
}

option strict

file Nested {
    magic "N"
    version u8
    selector: u64
    if selector == 0xdeadbeefcafe and since 2 {
        middle: list[u8] of Middle
    }
}

record Middle {
    bits: u64
    if bits & 0x8000000000000000 and not bits & 0x7fffffffffff0ff0 and bits & 0xf000 and strict {
        inner: Inner
    }
}

record Inner {
    if until 2 {
        code: u16 in 1000..1002
    } else {
        code: u32 in 70000..80000
    }
    rare: u8 if code != 1000 and code != 1002 and until 2
    rarer: u8 if code == 77777
    blocks[u8] tag u8 size u8 {
        choice = 1 {
            kind: u32
            detail: cstring if kind == 987654321
        }
        ranged = 2 { month: u8 in 1..12 }
        recent = 3 { note: cstring since 3 }
    }
}

file Expression {
    magic "E"
    root: Term
}

/// Most values of `operator` require three more terms.
record Term {
    operator: u16
    if operator == 4242 {
        literal: uleb64
    } else {
        operands: list[3] of Term
    }
}
