// Prints the Python code that Kaitai Struct generates from a .ksy file.
const ksy = require("js-yaml").load(require("fs").readFileSync(process.argv[2], "utf8"));
require("kaitai-struct-compiler")
  .compile("python", ksy, null, false)
  .then((files) => console.log(Object.values(files)[0]));
