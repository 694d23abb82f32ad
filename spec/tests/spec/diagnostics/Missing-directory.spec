section names = 1 {}
