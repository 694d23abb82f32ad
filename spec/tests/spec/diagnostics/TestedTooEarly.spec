versions {
    1
    2
}
record Item {
    kind: u8 since 2
    extra: u8 if kind == 1
}
file Items {
    first: Item
    version u8
}
