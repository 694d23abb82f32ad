group Head { ..Tail }
group Tail { ..Head }
record Item { ..Head }
