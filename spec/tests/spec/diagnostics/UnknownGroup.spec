group Body { total: u8 }
record Function { ..Bdy }
