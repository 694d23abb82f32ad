//! Versions that change how tables are stored, and that add or remove references and tables.

versions {
    1
    2 default
    3
    4
}

hook md5: digest
hook eytzinger: order

table names of string sorted since 2
table units of string
table routes of Route sorted

record Route {
    stops: list[u8] of ref names
    label: ref names since 3
}

record Trip {
    name: ref names u8
    alias: ref names since 2
    route: ref routes since 2 until 3
    blocks[uleb8] tag u8 size uleb16 {
        fare = 1 {
            price: uleb16
            unit: ref units until 2
        }
        named = 2 { nickname: ref names }
    }
    if until 1 {
        seats: u16
    } else {
        seats: u8 in 0..200
    }
}

file Timetable {
    magic "T"
    version uleb8
    if until 2 {
        names: list[uleb16] of string[u8]
    } else if until 3 {
        names: list[u8] of hash md5 uleb64
    } else {
        names: list[u8] of hash md5 u64 ordered by eytzinger
    }
    units: list[u8] of cstring until 2
    routes: list[u8] of Route since 2 until 3
    pair: list[2] of u8 since 3 until 3
    sized[uleb32] { trips: stream of Trip }
    index[uleb16] of trips by name sorted {
        key uleb16
        offset uleb32 from file
    }
}
