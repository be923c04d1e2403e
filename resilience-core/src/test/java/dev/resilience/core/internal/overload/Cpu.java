package dev.resilience.core.internal.overload;

import java.util.Comparator;
import java.util.PriorityQueue;

/** Cores that all running work shares equally. */
final class Cpu {
    private record Job(double endsAt, Runnable done) {}

    private final SimulatedTime time;
    private final int cores;
    private final PriorityQueue<Job> jobs = new PriorityQueue<>(Comparator.comparingDouble(Job::endsAt));

    /** How much each job that ran all along would have got so far. */
    private double served;

    private double servedAt;
    private Runnable cancel = () -> {};

    Cpu(SimulatedTime time, int cores) {
        this.time = time;
        this.cores = cores;
    }

    void use(double seconds, Runnable done) {
        catchUp();
        jobs.add(new Job(served + seconds, done));
        planNextEnd();
    }

    private double speed() {
        return Math.min(1, cores / (double) Math.max(1, jobs.size()));
    }

    private void catchUp() {
        served += (time.now() - servedAt) * speed();
        servedAt = time.now();
    }

    private void planNextEnd() {
        cancel.run();
        if (!jobs.isEmpty()) {
            cancel = time.after((jobs.peek().endsAt - served) / speed(), () -> {
                catchUp();
                Job ended = jobs.poll();
                planNextEnd();
                ended.done.run();
            });
        }
    }
}
