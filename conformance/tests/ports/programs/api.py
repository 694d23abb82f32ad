"""Tests the public API of the package for LLVM's formats, on files written by LLVM."""

import hashlib
import resource
import unittest
from pathlib import Path

import llvm_format as llvm

MAIN_MD5 = 15822663052811949562


def load_file(name):
    return Path(name).read_bytes()


def make_functions():
    """Returns the top-level functions of the reference profile."""
    foo = llvm.Function(name="foo", location=llvm.Location(2), total=500)
    main = llvm.Function(name="main", head=10, total=1000, inlinees=[foo])
    leaf = llvm.Function(name="leaf_func", head=5, total=100)
    for function in (main, foo, leaf):
        function.lines.append(llvm.Line(llvm.Location(1), function.total))
    return main, leaf


def build_profile(layout, version=103):
    """Builds the reference profile through the API. Only the summary is read from a file."""
    profile = llvm.ExtBinary(version=version, sections=layout)
    profile.summary.summary = llvm.read_ext_binary(load_file("plain")).summary.summary
    streams = profile.all(llvm.ProfilesSection) or profile.all(llvm.CompositeSection)
    for stream, function in zip(streams * 2, make_functions(), strict=False):
        stream.functions.append(function)
    return profile


def enable_md5(profile, indexed=False):
    profile.names.md5 = profile.names.fixed_md5 = True
    for section in profile.sections:
        if hasattr(section, "eytzinger"):
            section.eytzinger = indexed
    return profile


class WriteTest(unittest.TestCase):
    def test_new_profile_matches_llvm_bytes(self):
        self.assertEqual(llvm.write(build_profile(llvm.default_layout())), load_file("plain"))
        self.assertEqual(
            llvm.write(enable_md5(build_profile(llvm.default_layout()))), load_file("md5")
        )
        split = build_profile(llvm.split_layout())
        for section in split.sections:
            section.compressed = True
        self.assertEqual(llvm.write(split), load_file("split"))

    def test_eytzinger_tables_match_bytes_loaded_by_llvm_trunk(self):
        for layout, version, digest in [
            (llvm.default_layout(), 103, "514ef1227ee322aaf75c7eb3f594c404"),
            (llvm.split_layout(), 103, "0d1a54da1c732618a4446b49cd980d3b"),
            (llvm.composite_split_layout(), 105, "f1e3cd755e7183e6a53dfc1ebc00fadc"),
        ]:
            data = llvm.write(enable_md5(build_profile(layout, version), indexed=True))
            self.assertEqual(hashlib.sha256(data).hexdigest()[:32], digest)
            self.assertEqual(llvm.LazyFile(data).function_by_name("leaf_func").head, 5)

    def test_new_name_is_added_to_table(self):
        profile = llvm.read_ext_binary(load_file("plain"))
        profile.profiles.functions[0].name = "g\udcff"
        names = llvm.read_ext_binary(llvm.write(profile)).names.names
        self.assertEqual(names, ["foo", "g\udcff", "leaf_func", "main"])

    def test_string_resolves_to_its_hash(self):
        profile = llvm.read_ext_binary(load_file("md5"))
        self.assertEqual(profile.profiles.functions[0].name, MAIN_MD5)
        profile.profiles.functions[0].name = "main"
        self.assertEqual(llvm.write(profile), load_file("md5"))

    def test_unrepresentable_values_are_rejected(self):
        profile = llvm.read_ext_binary(load_file("plain"))
        profile.profiles.functions[0].inlinees[0].lines[0].location.line = 65536
        location = r"section profiles, field functions\[0\].inlinees\[0\].lines\[0\].location.line"
        self.assertRaisesRegex(llvm.Error, location, llvm.write, profile)
        profile = llvm.read_ext_binary(load_file("md5"))
        profile.names.flags = 0
        self.assertRaisesRegex(llvm.Error, "only the hash", llvm.write, profile)
        composite = build_profile(llvm.composite_layout())
        self.assertRaisesRegex(
            llvm.Error, "section composite would be lost.*105", llvm.write, composite
        )

    def test_unknown_section_is_preserved(self):
        data = bytearray(load_file("plain"))
        data[18] = 99
        profile = llvm.read(data)
        self.assertEqual([section.kind for section in profile.all(llvm.UnknownSection)], [99])
        self.assertEqual(llvm.write(profile), data)

    def test_loss_is_rejected_or_reported(self):
        profile = llvm.read_ext_binary(load_file("plain"))
        profile.metadata.functions.append(llvm.Function(name="main", checksum=7))
        message = r"section metadata, field functions\[0\].checksum: .* `metadata.checksums`"
        self.assertRaisesRegex(llvm.Error, message, llvm.write, profile)
        data, losses = llvm.write_allowing_loss(profile)
        expected = llvm.Loss("Function", "checksum", "metadata", "functions[0].checksum", 1)
        self.assertEqual(losses, [expected])
        self.assertEqual(llvm.read_ext_binary(data).metadata.functions[0].checksum, 0)

    def test_repeated_sections_have_their_own_indexes(self):
        profile = build_profile(llvm.split_layout())
        for section in profile.sections:
            section.flat = False
        lazy = llvm.LazyFile(llvm.write(profile))
        self.assertEqual([lazy.function_by_name(n).head for n in ("main", "leaf_func")], [10, 5])

    def test_cyclic_record_is_rejected(self):
        main = llvm.Function(name="main")
        main.inlinees.append(main)
        with self.assertRaises(llvm.Error) as caught:
            llvm.write(llvm.RawBinary(functions=[main]))
        self.assertEqual(caught.exception.kind, "too_deep")

    def test_repeated_long_name_is_not_copied(self):
        # Copying the name for each frame would take 10 GB.
        limits = resource.getrlimit(resource.RLIMIT_DATA)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_DATA, limits)
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, limits[1]))
        profile = llvm.read_ext_binary(load_file("contexts"))
        context = llvm.Context([llvm.Frame("f" * 100_000, llvm.Location(1))] * 100_000)
        profile.profiles.functions[0].context = context
        data = llvm.write(profile)
        self.assertEqual(llvm.write(llvm.read(data)), data)
        self.assertIsNotNone(llvm.LazyFile(data).function_by_context(context))


class ReadTest(unittest.TestCase):
    def test_lookup_finds_function(self):
        for name in ("plain", "md5", "split", "raw"):
            lazy = llvm.LazyFile(load_file(name))
            self.assertEqual(lazy.function_by_name("main").inlinees[0].total, 500)
            self.assertEqual(lazy.function_by_name("leaf_func").head, 5)
            self.assertEqual([function.head for function in lazy.each_function()], [10, 5])
            self.assertIsNone(lazy.function_by_name("foo"))
        context = llvm.Context([llvm.Frame("main", llvm.Location(2)), llvm.Frame("foo")])
        self.assertEqual(
            llvm.LazyFile(load_file("contexts")).function_by_context(context).total, 500
        )

    def test_lookup_decodes_no_other_function(self):
        data = bytearray(load_file("plain"))
        data[361] = 9
        self.assertEqual(llvm.LazyFile(data).function_by_name("leaf_func").head, 5)
        with self.assertRaises(llvm.Error) as caught:
            llvm.read(data)
        error = caught.exception
        self.assertEqual(
            (error.kind, error.section, error.offset, error.path),
            ("bad_reference", "profiles", 361, "functions[0].name"),
        )

    def test_lookup_detects_corrupt_index(self):
        data = load_file("plain")[:-1] + b"\0"
        self.assertRaisesRegex(
            llvm.Error, "index", llvm.LazyFile(data).function_by_name, "leaf_func"
        )

    def test_settings_override_limits_and_hooks(self):
        limited = llvm.Settings(limits=llvm.Limits(count=15))
        self.assertRaisesRegex(llvm.Error, "limit of 15", llvm.read, load_file("plain"), limited)
        packing = llvm.Packing(lambda data: data[::-1], lambda data, size: data[::-1])
        settings = llvm.Settings(hooks=llvm.Hooks(packings={"zlib": packing}))
        profile = llvm.read(load_file("split"))
        data = llvm.write(profile, settings)
        self.assertIn(b"niam", data)
        self.assertEqual(llvm.read(data, settings), profile)
        self.assertRaises(LookupError, llvm.read, data, llvm.Settings(options=["unknown"]))

    def test_accessor_rejects_two_sections_of_one_kind(self):
        self.assertRaises(LookupError, getattr, llvm.read(load_file("split")), "profiles")


unittest.main()
