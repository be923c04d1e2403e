package dev.resilience.load;

import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;

/** A visit under way: its current request, and as much of the reply as has come. */
final class Visit {
    @Nullable
    SelectionKey connection;

    ByteBuffer request;
    Reply reply = new Reply();

    private final Visits visits;
    private final int number;
    private int step;
    private int retries;
    private double due;
    private double deadline;

    Visit(Visits visits, int number) {
        this.visits = visits;
        this.number = number;
        request = request("");
        due = visits.starts[number];
        deadline = due + visits.flow.timeout();
    }

    private ByteBuffer request(String lastBody) {
        return visits.flow.steps().get(step).request(number, lastBody).bytes();
    }

    /** Handles the complete reply, and returns whether there is another request to send when it is {@link #due}. */
    boolean proceed(double now) {
        if (!reply.degraded.isEmpty()) {
            visits.degraded[number] = reply.degraded;
        }
        Flow flow = visits.flow;
        if (reply.status / 100 == 2 && now <= deadline && ++step < flow.steps().size()) {
            retries = 0;
            prepare(request(reply.body()), now + flow.thinkTime());
            if (flow.thinkTime() > 0) {
                deadline = due + flow.timeout();
            }
            return true;
        }
        Outcome outcome = reply.outcome();
        double retryAt = now + flow.retries().delaySeconds();
        if (outcome == Outcome.REFUSED && retries++ < flow.retries().times() && retryAt < deadline) {
            prepare(request.rewind(), retryAt);
            return true;
        }
        end(outcome == Outcome.SERVED && !visits.degraded[number].isEmpty() ? Outcome.DEGRADED : outcome, now);
        return false;
    }

    private void prepare(ByteBuffer next, double at) {
        request = next;
        reply = new Reply();
        due = at;
    }

    void end(Outcome outcome, double now) {
        visits.end(number, now > deadline ? Outcome.LATE : outcome, now);
    }

    boolean ended() {
        return visits.outcomes[number] != null;
    }

    /** When the current request is to be sent. */
    double due() {
        return due;
    }

    /** When the visit times out. Think time makes this later. */
    double deadline() {
        return deadline;
    }
}
