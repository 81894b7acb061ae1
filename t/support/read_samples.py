"""Compares the files of t/samples with their known values, through h5py or through VTK's own reader.

usage: read_samples.py checkpoint|image|levels|swarm FOLDER
       read_samples.py alter FOLDER value|newer|foreign|compress|annotate
"""
import sys

import h5py
import numpy as np

PATCHES = [[[6, 2], [8, 6]], [[2, 2], [6, 4]]]


def same(got, wanted):
    np.testing.assert_array_equal(got, wanted)


def ids_in(lo, hi):
    """The ids of a box, slowest axis first."""
    places = np.meshgrid(*(np.arange(a, b) for a, b in zip(lo[::-1], hi[::-1])), indexing="ij")
    return 1 + sum(10**axis * place for axis, place in enumerate(places[::-1]))


def members_of(ids):
    return {"id": ids, "x": np.stack([(ids - 1) % 10 + 0.5, (ids - 1) // 10 % 10 + 0.25, ids], -1),
            "psi.re": np.stack([ids, 2 + 0 * ids], -1), "psi.im": np.stack([1 + 0 * ids, -ids], -1)}


def checksum(values, indices):
    """As docs/file-format.md defines it. Without indices, it does not depend on the order."""
    x = np.ascontiguousarray(values).view(f"u{values.itemsize}").astype(np.uint64).ravel()
    for _ in range(2):
        x = (x ^ x >> np.uint64(32)) * np.uint64(0x9e3779b97f4a7c15)
    x ^= x >> np.uint64(32)
    return (x if indices is None else x * (2 * indices.ravel() + 1).astype(np.uint64)).sum()


def check_group(group, ids, cells=None):
    for name, wanted in members_of(ids).items():
        dataset = group[name]
        same(dataset[...], wanted)
        components = wanted.size // ids.size
        cells = np.arange(ids.size) if cells is None else cells
        indices = cells[:, None] * components + np.arange(components)
        unordered = "ordered_checksum" in dataset.attrs
        assert dataset.attrs["checksum"] == checksum(dataset[...], None if unordered else indices), name
        assert not unordered or dataset.attrs["ordered_checksum"] == checksum(dataset[...], indices)


def checkpoint(folder):
    with h5py.File(f"{folder}/sample.h5") as file:
        assert file.attrs["selvage_format"] == 1 and file["cube/x"][2, 3, 4, 2] == 235
        assert file["cube/id"].dtype == np.int32 and file["cube/psi.re"].dtype == np.float32
        same(file["faces"].attrs["extent"], [3, 2])
        same(file["faces"].attrs["staggered"], [1, 0])
        check_group(file["cube"], ids_in([0, 0, 0], [5, 4, 3]))
        check_group(file["faces"], ids_in([0, 0], [4, 2]))
        check_group(file["coarse"], ids_in([0, 0], [5, 4]))
        same(file["fine/.boxes"], PATCHES)
        same(file["fine faces/.boxes"], PATCHES)
        for name, boxes, row in ("fine", ".boxes", 10), ("fine faces", ".points", 11):
            ids = np.concatenate([ids_in(*box).ravel() for box in file[name][boxes]])
            assert len(set(ids)) == len(ids) == (16 if row == 10 else 20)
            check_group(file[name], ids, (ids - 1) % 10 + (ids - 1) // 10 * row)
        ids = file["atoms/id"][...]
        same(sorted(ids), np.arange(1, 8))
        check_group(file["atoms"], ids)
        same(file["atoms/charge.value"], [2] * 7)
        same([file["atoms"].attrs["lo"], file["atoms"].attrs["hi"]], [[0, 0], [8, 1]])
        same(file["rows/.sizes"], [2, 0, 3, 1])
        check_group(file["rows"], np.arange(1, 7))
        assert file["step"][()] == 17 and file["title"].asstr()[()] == "déjà vu"
        same(file["durée du pas/value"], [0.125])
    with h5py.File(f"{folder}/axes.h5") as file:
        same(file["six"].attrs["extent"], [3, 1, 2, 2, 3, 2])
        check_group(file["six"], ids_in([0] * 6, [3, 1, 2, 2, 3, 2]))
        same(file["patch/.boxes"], [[[1, 0, 2, 1], [3, 2, 3, 3]]])
        ids = ids_in(*file["patch/.boxes"][0]).ravel()
        check_group(file["patch"], ids, ids - 1)


def read_vtk(path):
    from vtkmodules.vtkIOHDF import vtkHDFReader
    reader = vtkHDFReader()
    assert reader.CanReadFile(path)
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutputDataObject(0)


def values_of(array):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    return vtk_to_numpy(array)


def check_fields(data, ids, names):
    for name in names:
        same(values_of(data.GetArray(name)), members_of(ids.ravel())[name.replace("twin.", "")])


def image(folder):
    for number in "000000", "000010":
        cube = read_vtk(f"{folder}/cube_{number}.vtkhdf")
        same(cube.GetBounds(), [1, 3.5, 2, 3, 3, 6])
        check_fields(cube.GetCellData(), ids_in([0, 0, 0], [5, 4, 3]), ["id", "x", "psi.re", "twin.id"])
        same(values_of(cube.GetCellData().GetArray("heat")), [9] * 60)
        assert cube.GetNumberOfCells() == 60 and cube.GetCellData().GetVectors().GetName() == "x"
    faces = read_vtk(f"{folder}/faces.vtkhdf")
    same(faces.GetBounds(), [0.75, 2.75, 2, 2.5, 0, 0])
    check_fields(faces.GetCellData(), ids_in([0, 0], [4, 2]), ["id", "x"])
    assert faces.GetCellData().GetNumberOfArrays() == 2


def levels(folder):
    amr = read_vtk(f"{folder}/levels.vtkhdf")
    assert amr.GetClassName() == "vtkOverlappingAMR" and amr.GetNumberOfLevels() == 2
    for level, boxes in enumerate([[[[0, 0], [3, 4]], [[3, 0], [5, 4]]], PATCHES]):
        assert amr.GetNumberOfBlocks(level) == len(boxes)
        dx, dy = 0.5 / 2**level, 0.25 / 2**level
        for number, (lo, hi) in enumerate(boxes):
            box = amr.GetDataSetAsImageData(level, number)
            same(box.GetBounds(), [1 + dx * lo[0], 1 + dx * hi[0], 2 + dy * lo[1], 2 + dy * hi[1], 0, 1])
            check_fields(box.GetCellData(), np.stack([ids_in(lo, hi)] * 2**level), ["id", "x"])
    hidden = values_of(amr.GetDataSetAsImageData(0, 0).GetCellGhostArray())
    same(np.flatnonzero(hidden), [4, 5])
    assert amr.CheckValidity()
    amr = read_vtk(f"{folder}/patches.vtkhdf")
    assert amr.GetNumberOfLevels() == 1 and amr.CheckValidity()
    same(amr.GetDataSetAsImageData(0, 0).GetBounds(), [4, 5, 2.5, 3.5, 0, 1])


def swarm(folder):
    atoms = read_vtk(f"{folder}/atoms.vtkhdf")
    ids = values_of(atoms.GetPointData().GetArray("id"))
    same(sorted(ids), np.arange(1, 8))
    check_fields(atoms.GetPointData(), ids, ["x", "psi.im"])
    same(values_of(atoms.GetPoints().GetData()), members_of(ids)["x"] * [1, 1, 0])
    same(values_of(atoms.GetPointData().GetArray("charge")), [2] * 7)
    assert atoms.GetPointData().GetVectors().GetName() == "x"
    same([atoms.GetCell(n).GetPointId(0) for n in range(atoms.GetNumberOfCells())], range(7))


def alter(folder, how):
    with h5py.File(f"{folder}/sample.h5", "r+") as file:
        if how == "value":
            file["atoms/id"][:2] = file["atoms/id"][:2][::-1]
        if how == "newer":
            file.attrs["selvage_format"] = 2
        if how == "foreign":
            del file.attrs["selvage_format"]
        if how == "compress":
            values, attributes = file["cube/x"][...], dict(file["cube/x"].attrs)
            del file["cube/x"]
            file.create_dataset("cube/x", data=values, compression="gzip").attrs.update(attributes)
        if how == "annotate":
            file["notes/speed"] = file["cube/speed"] = file["remark"] = [1.5]
            file["cube"].attrs["units"] = file["cube/x"].attrs["units"] = "m"


globals()[sys.argv[1]](*sys.argv[2:])
