"""Small files as cameras write them."""

import struct
import zlib
from datetime import timedelta
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc
from PIL import ExifTags, Image


def clip(
    path,
    created=None,
    *,
    seconds=8,
    pictures=None,
    fps=5,
    tags=(),
    track=(),
    prepare=None,
    frame=None,
    muxer=(),
    **encoder,
):
    """By default of noise that is its own, so that no two files are duplicates."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if pictures is None:
        pictures = (
            [np.random.default_rng(zlib.crc32(bytes(path))).integers(0, 255, (48, 64, 3), np.uint8)] * seconds * fps
        )
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"} if tags else dict(muxer)) as container:
        container.metadata.update({"creation_time": created} if created else {}, **dict(tags))
        stream = container.add_stream("libx264", fps, options={"preset": "veryfast", "g": str(fps), **encoder})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.metadata.update(track)
        if prepare:
            prepare(stream)
        for picture in pictures:
            plain = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            container.mux(stream.encode(frame(plain) if frame else plain))
        container.mux(stream.encode())
    return path


def gopro(path, created, timecode=None, **options):
    return clip(
        path, created, track={"handler_name": "GoPro AVC", **({"timecode": timecode} if timecode else {})}, **options
    )


def android(path, ended, **tags):
    return clip(path, ended, tags={"com.android.version": "14", **tags})


def high_range(path, created, pictures, transfer):
    """10 bits, converted by FFmpeg's own colour management."""
    colours = {
        "dst_color_trc": transfer,
        "dst_color_primaries": ColorPrimaries.BT2020,
        "dst_colorspace": Colorspace.BT2020,
    }
    scaler = av.video.reformatter.VideoReformatter()

    def prepare(stream):
        stream.pix_fmt, context = "yuv420p10le", stream.codec_context
        context.color_trc, context.color_primaries, context.colorspace = transfer, ColorPrimaries.BT2020, 9

    def convert(frame):
        frame.color_trc, frame.color_primaries = ColorTrc.BT709, ColorPrimaries.BT709
        return scaler.reformat(frame, format="yuv420p10le", **colours)

    return clip(path, created, pictures=pictures, fps=4, prepare=prepare, frame=convert)


def anamorphic(path, created, pictures):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    return clip(path, created, pictures=[picture[:, ::2] for picture in pictures], fps=4, prepare=prepare)


def with_gps(path, start, *, fix=3, speed=1, newer=False):
    """Add a telemetry track to a clip that has its index last, with a sample a second."""

    def item(key, kind, content):
        return struct.pack(">4scBH", key, kind, 1, len(content)) + content + bytes(-len(content) % 4)

    def box(kind, *parts):
        return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)

    def table(kind, *numbers):
        return box(kind, struct.pack(f">{len(numbers) + 1}I", 0, *numbers))

    def sample(now):
        since = now - now.replace(2000, 1, 1, 0, 0, 0, 0)
        if newer:
            stream = item(b"GPS9", b"?", struct.pack(">20xiiHH", since.days, since.seconds * 1000, 100, fix))
        else:
            stream = item(b"GPSF", b"L", struct.pack(">I", fix)) + item(
                b"GPSU", b"U", f"{now:%y%m%d%H%M%S}.000".encode()
            )
        return item(b"DEVC", b"\0", item(b"STRM", b"\0", stream))

    content, samples = path.read_bytes(), [sample(start + timedelta(seconds=n * speed)) for n in range(8)]
    before, movie = content[: content.rindex(b"moov") - 4], content[content.rindex(b"moov") + 4 :]
    description = box(b"stsd", struct.pack(">II", 0, 1), box(b"gpmd", bytes(12)))
    tables = (
        table(b"stts", 1, 8, 1000),
        table(b"stsc", 1, 1, 8, 1),
        table(b"stsz", len(samples[0]), 8),
        table(b"stco", 1, len(before) + 8),
    )
    media = table(b"mdhd", 0, 0, 1000, 8000, 0), box(b"hdlr", bytes(8), b"meta", bytes(12), b"GoPro MET")
    track = box(b"trak", box(b"mdia", *media, box(b"minf", box(b"stbl", description, *tables))))
    path.write_bytes(before + box(b"mdat", *samples) + box(b"moov", movie, track))
    return path


def photo(path, taken, picture=None, offset=None):
    """Stored on its side, as loggers that hang from a clip do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if picture is None:
        picture = np.random.default_rng(zlib.crc32(bytes(path))).integers(0, 255, (48, 64, 3), np.uint8)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    if taken:
        own = exif.get_ifd(ExifTags.IFD.Exif)
        own[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
        own.update({ExifTags.Base.OffsetTimeOriginal: offset} if offset else {})
    Image.fromarray(np.rot90(picture)).save(path, exif=exif, quality=90)
    return path
