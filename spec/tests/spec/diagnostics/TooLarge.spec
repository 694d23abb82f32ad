group G0 {
    ..G1
    ..G1
}
group G1 {
    ..G2
    ..G2
}
group G2 {
    ..G3
    ..G3
}
group G3 {
    ..G4
    ..G4
}
group G4 {
    ..G5
    ..G5
}
group G5 {
    ..G6
    ..G6
}
group G6 {
    ..G7
    ..G7
}
group G7 {
    ..G8
    ..G8
}
group G8 {
    ..G9
    ..G9
}
group G9 {
    ..G10
    ..G10
}
group G10 {
    ..G11
    ..G11
}
group G11 {
    ..G12
    ..G12
}
group G12 {
    ..G13
    ..G13
}
group G13 {
    ..G14
    ..G14
}
group G14 {
    ..G15
    ..G15
}
group G15 {
    ..G16
    ..G16
}
group G16 {
    ..G17
    ..G17
}
group G17 {
    ..G18
    ..G18
}
group G18 {
    ..G19
    ..G19
}
group G19 {
    ..G20
    ..G20
}
group G20 {}
record Huge { ..G0 }
