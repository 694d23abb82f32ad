option not
record u8 {}
record Item {
    end: size u8
}
