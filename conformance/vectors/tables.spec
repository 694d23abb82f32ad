//! Tables, references, hashes, and an index beside its stream.

hook md5: digest
hook eytzinger: order

table words of string sorted
table tags of string
table paths of Path sorted
table known of string sorted

record Path {
    steps: list[u8] of ref words
}

record Note {
    tag: ref tags u8
    path: ref paths
}

file Notes {
    magic "N"
    words: list[u8] of cstring
    tags: list[u8] of string[u8]
    paths: list[u8] of Path
    notes: list[u8] of Note
}

record Entry {
    weight: uleb32
    word: ref words
    count: u8
}

file Hashed {
    magic "H"
    words: list[u8] of hash md5 u64
    entries: list[u8] of Entry
    known: list[end] of hash md5 u64 ordered by eytzinger
}

file Indexed {
    magic "I"
    words: list[u8] of cstring
    sized[uleb32] { entries: stream of Entry }
    index[u8] of entries by word sorted {
        key u8
        offset u16be
    }
}

file Compact {
    magic "C"
    words: list[u8] of hash md5 uleb64
    entries_end: offset u8
    sized[entries_end] { entries: stream of Entry }
    index[uleb32] of entries by word {
        key uleb32
        offset uleb32 from file after weight
    }
}
