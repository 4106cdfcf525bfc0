"""Make longer and shorter videos from one, without encoding it again."""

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
