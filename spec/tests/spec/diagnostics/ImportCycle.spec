import "ImportCycle.spec"
