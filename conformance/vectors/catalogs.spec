//! Sections whose streams, indexes and spans depend on the version, a flag and an option together.

versions {
    1
    2
    3
}

hook md5: digest
hook eytzinger: order

option brief

table titles of string sorted
table racks of Rack

record Rack {
    title: ref titles
    level: u8 since 2
}

record Book {
    rack: ref racks u8
    title: ref titles
    copies: list[u8] of uleb16 if not brief or books.counted
}

record Loan as Book {
    title: ref titles u16be
    copies: list[1] of u32 if books.counted and since 3
}

record Edition {
    blocks[u8] tag u8 size u8 {
        dated = 1 { year: u16 since 2 }
    }
}

file Catalog {
    magic u16 = 0x4b43 either order
    version u8
    edition: Edition
    directory[u8] {
        kind u16
        flags u16
        offset u16
        size u16
        flag archived = 9 groups
    }
}

section names = 1 {
    flag searched = 1
    if searched and since 2 {
        titles: spans[uleb16] of hash md5 u64le ordered by eytzinger {
            old: keys(archived)
            current: keys
            other: rest
        }
    } else if searched {
        titles: list[end] of hash md5 u64
    } else {
        titles: list[u8] of cstring
    }
}

section places = 2 {
    racks: list[end] of Rack
}

section books = 0x300 {
    flag counted = 1
    sized[uleb32] unit 1 plus 1 { books: stream of Book }
    loans: stream of Loan since 2
}

section by_rack = 4 {
    index[u16] of books.books by rack sorted {
        key u8
        offset u16 after title
    }
}

section by_title = 5 since 2 {
    if names.searched {
        index[span] of books.loans by title { offset u16 absent 3 }
    } else {
        index[u8] of books.loans by title {
            key uleb16
            offset uleb16
        }
    }
}

layout plain {
    directory names, places, by_rack, books, books(archived), by_rack(archived)
}
