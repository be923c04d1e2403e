package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.io.PrintWriter;

/**
 * Keeps a request's deadline active until its response is committed, because until then a 504 can replace it. Tomcat
 * drops the connection if it writes on an interrupted thread, so the interrupt is held back during each write.
 */
final class TimedReply {
    /** A call to the container's stream or writer. */
    interface Output<E extends Exception> {
        void run() throws E;
    }

    private final ServletRequestView request;
    private final DeadlineScope deadline;
    private final ServletResponse response;
    private final boolean openedInTime;
    private volatile boolean committed;

    TimedReply(ServletRequestView request, DeadlineScope deadline, ServletResponse response) {
        this.request = request;
        this.deadline = deadline;
        this.response = response;
        this.openedInTime = !deadline.isExpired();
    }

    private <E extends Exception> void write(Output<E> output) throws E {
        send(output, false);
    }

    <E extends Exception> void flush(Output<E> output) throws E {
        send(output, true);
    }

    private <E extends Exception> void send(Output<E> output, boolean flushes) throws E {
        if (committed) {
            output.run();
            return;
        }
        long start = deadline.time().nanos();
        Interrupter held = Interrupter.hold();
        try {
            // A handler that was stopped closes its stream on the way out, which would send a partial reply as a
            // success. If it returns normally after all, the container sends what it wrote.
            if (!(flushes && held != null && openedInTime && hasPassed())) {
                output.run();
            }
        } finally {
            if (response.isCommitted()) {
                committed = true;
                deadline.postpone(deadline.time().nanos() - start); // A slow client does not make the reply late.
                request.endDeadlineOnCommit();
            }
            Interrupter.resume(held);
        }
    }

    private boolean hasPassed() {
        DeadlineScope inForce = deadline.inForce();
        return inForce != null && inForce.isExpired();
    }

    ServletOutputStream around(ServletOutputStream stream) {
        return committed ? stream : new TimedStream(stream);
    }

    PrintWriter around(PrintWriter writer) {
        return committed ? writer : new TimedWriter(writer);
    }

    private final class TimedStream extends ServletOutputStream {
        private final ServletOutputStream stream;

        TimedStream(ServletOutputStream stream) {
            this.stream = stream;
        }

        @Override
        public void write(int value) throws IOException {
            TimedReply.this.write(() -> stream.write(value));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            TimedReply.this.write(() -> stream.write(bytes, offset, length));
        }

        /** A container may encode the text in the response's charset. */
        @Override
        public void print(String text) throws IOException {
            TimedReply.this.write(() -> stream.print(text));
        }

        @Override
        public void flush() throws IOException {
            TimedReply.this.flush(stream::flush);
        }

        @Override
        public void close() throws IOException {
            TimedReply.this.flush(stream::close);
        }

        @Override
        public boolean isReady() {
            return stream.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            stream.setWriteListener(listener);
        }
    }

    private final class TimedWriter extends PrintWriter {
        private final PrintWriter writer;

        TimedWriter(PrintWriter writer) {
            super(writer);
            this.writer = writer;
        }

        @Override
        public void write(int value) {
            TimedReply.this.write(() -> writer.write(value));
        }

        @Override
        public void write(char[] text, int offset, int length) {
            TimedReply.this.write(() -> writer.write(text, offset, length));
        }

        @Override
        public void write(String text, int offset, int length) {
            TimedReply.this.write(() -> writer.write(text, offset, length));
        }

        @Override
        public void println() {
            TimedReply.this.write(writer::println);
        }

        @Override
        public void println(String line) {
            TimedReply.this.write(() -> writer.println(line));
        }

        /** Jetty formats in the response's locale. */
        @Override
        @SuppressWarnings("AnnotateFormatMethod")
        public PrintWriter format(String format, Object... values) {
            TimedReply.this.write(() -> writer.format(format, values));
            return this;
        }

        @Override
        public void flush() {
            TimedReply.this.flush(writer::flush);
        }

        @Override
        public void close() {
            TimedReply.this.flush(writer::close);
        }

        /** The check flushes, which commits the response. Before that, nothing has been sent that could have failed. */
        @Override
        public boolean checkError() {
            flush();
            return committed && writer.checkError();
        }
    }
}
