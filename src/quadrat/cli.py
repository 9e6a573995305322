"""The `quadrat` command. It only prepares the process, and turns failures into exit statuses."""

import gc
import os
import signal
import sys
import warnings


def main() -> None:
    # Nothing here is linear algebra, and starting its threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage, so looking for garbage would only slow it.
    gc.set_threshold(100_000)
    from quadrat.commands import output, shortcut
    from quadrat.errors import QuadratError, QuadratWarning

    sys.set_int_max_str_digits(0)
    output.prepare_streams()
    # Being told to stop is an interruption like any other, so what is in hand gets saved.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.simplefilter("always", QuadratWarning)
    warnings.showwarning = lambda message, *_, **__: output.warning(str(message))
    try:
        if not shortcut.ran(sys.argv[1:]):
            from quadrat.commands.app import app

            app(prog_name="quadrat")
    except QuadratError as error:
        output.error(output.with_advice(error))
        sys.exit(1)
    except MemoryError:
        output.error("the system has run out of memory")
        sys.exit(1)
    except BrokenPipeError:
        # The reader has all that it wants, as `head` soon does. Python mustn't try to flush the rest on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        output.error(f"{error.filename or 'input or output'}: {error.strerror}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # This spares Python looking through every object on its way out.
        gc.freeze()
