import lvm
