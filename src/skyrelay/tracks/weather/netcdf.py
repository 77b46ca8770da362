"""Opening a NetCDF file, and saying what to do with one that is something else."""

from pathlib import Path
from typing import TYPE_CHECKING

from skyrelay.problems import InputError

if TYPE_CHECKING:
    from xarray import Dataset

CLASSIC, HDF5 = b"CDF", b"\x89HDF"


class NoWindError(InputError):
    """A file that holds no winds, as a folder of downloads often has beside them."""


def open_netcdf(path: Path) -> Dataset:
    """The file's contents, with the values left on disk."""
    import xarray as xr

    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"GRIB":
        raise InputError(
            f"{path}: it is GRIB, not NetCDF. Download it as NetCDF, or convert it with "
            "`cfgrib to_netcdf FILE` or `wgrib2 FILE -netcdf FILE.nc`."
        )
    if not magic.startswith((CLASSIC, HDF5)):
        remedy = "Unpack it first" if magic.startswith((b"PK", b"\x1f\x8b")) else "Give a .nc file"
        raise NoWindError(f"{path}: it is not NetCDF. {remedy}.")
    try:
        # The library reads the missing end of a classic file as zeros, without complaint.
        if magic.startswith(CLASSIC):
            with xr.open_dataset(path, engine="netcdf4", decode_cf=False) as raw:
                if raw.nbytes > path.stat().st_size:
                    raise ValueError("it is shorter than its header says")
        return xr.open_dataset(path, engine="netcdf4", cache=False, decode_timedelta=True)
    except (OSError, ValueError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or str(error).split(". ")[0]
        raise InputError(
            f"{path}: the NetCDF file is truncated or damaged ({cause}). Fetch it again."
        ) from None
