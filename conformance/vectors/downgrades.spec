//! Sections and references that an older version cannot store.

versions {
    1
    2
}

table names of string

file Ledger {
    version u8
    names: list[u8] of cstring
    owner: ref names u8 since 2
    note: Note
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8
        flag cold = 0 groups
    }
}

record Note {
    blocks[u8] tag u8 size u8 {
        signed = 1 { author: ref names u8 }
    }
}

record Payment {
    payee: ref names u8
}

section glossary = 1 since 2 {
    flag checked = 4
    names: list[u8] of cstring
}

section payments = 2 since 2 {
    payments: stream of Payment
}

section by_payee = 3 {
    index[u8] of payments.payments by payee {
        key u8
        offset u8
    }
}

section contact = 4 {
    name: ref names u8
}

section rating = 5 {
    stars: u8 in 1..5
}

layout plain {
    directory glossary, payments, by_payee, payments(cold), contact
}
