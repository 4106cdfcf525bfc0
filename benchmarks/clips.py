"""Make longer and shorter videos from one, without encoding it again."""

from datetime import datetime, timedelta
from itertools import count

import av


def repeat(source, target, seconds):
    """Write the first `seconds` of the source played over and over."""
    target.parent.mkdir(parents=True)
    with av.open(source) as old, av.open(target, "w") as new:
        new.metadata["creation_time"] = old.metadata["creation_time"]
        video = old.streams.video[0]
        stream = new.add_stream_from_template(video)
        for shift in count(0, video.duration):
            old.seek(0)
            for packet in (packet for packet in old.demux(video) if packet.size):
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                if packet.dts * video.time_base >= seconds:
                    return
                packet.stream = stream
                new.mux(packet)


def length(path):
    with av.open(path) as container:
        return container.duration / av.time_base


def pieces(source, folder, total, seconds):
    """Cut the source, which has a key frame a second, into many recordings, spread over 100 people."""
    with av.open(source) as old:
        video = old.streams.video[0]
        start, whole = datetime.fromisoformat(old.metadata["creation_time"]), int(length(source)) // seconds
        for number in range(total):
            target = folder / f"person-{number % 100}" / f"{number}.mp4"
            target.parent.mkdir(parents=True, exist_ok=True)
            first = round(number % whole * seconds / video.time_base)
            old.seek(first, stream=video)
            with av.open(target, "w") as new:
                new.metadata["creation_time"] = (start + timedelta(seconds=number)).isoformat()
                stream = new.add_stream_from_template(video)
                for packet in old.demux(video):
                    if not packet.size or (packet.pts - first) * video.time_base >= seconds:
                        break
                    packet.pts, packet.dts, packet.stream = packet.pts - first, packet.dts - first, stream
                    new.mux(packet)
