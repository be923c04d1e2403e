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

    Visit(Visits visits, int number) {
        this.visits = visits;
        this.number = number;
        request = request("");
    }

    private ByteBuffer request(String lastBody) {
        return visits.flow.steps().get(step).request(number, lastBody).bytes();
    }

    /** Takes the whole reply, and answers whether there is another request to send. */
    boolean proceed(double now) {
        if (!reply.degraded.isEmpty()) {
            visits.degraded[number] = reply.degraded;
        }
        if (reply.status / 100 == 2 && ++step < visits.flow.steps().size()) {
            request = request(reply.body());
            reply = new Reply();
            return true;
        }
        Outcome outcome = reply.outcome();
        end(outcome == Outcome.SERVED && !visits.degraded[number].isEmpty() ? Outcome.DEGRADED : outcome, now);
        return false;
    }

    void end(Outcome outcome, double now) {
        visits.end(number, outcome, now);
    }

    boolean ended() {
        return visits.outcomes[number] != null;
    }

    double deadline() {
        return visits.starts[number] + visits.flow.patience();
    }
}
