import "nowhere.spec"
