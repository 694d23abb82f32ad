table names of string
record Call { callee: ref nmes }
