file Peer {
    s6_addr: bytes[16]
    si_pid: u32
    sa_handler: u8
    library_macro: u8
    defined: u8
}
