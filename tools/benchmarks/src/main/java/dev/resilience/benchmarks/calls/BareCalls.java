package dev.resilience.benchmarks.calls;

import java.util.EnumSet;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** The least that any library can cost: Spring's proxy with advice that does nothing, or a clock and a compare-and-set. */
final class BareCalls extends AnnotatedCalls {
    /** Enough for the set-up's checks. After that, threads share no counter. */
    private static final int COUNTED_CALLS = 1_000_000;

    private int calls;

    private BareCalls() {
        super(Service.class, "", RuntimeException.class);
    }

    @Override
    void configure(AnnotationConfigApplicationContext context) {
        MethodInterceptor advice = invocation -> {
            if (calls < COUNTED_CALLS) {
                calls++;
            }
            return invocation.proceed();
        };
        context.registerBean(Advisor.class, () -> new DefaultPointcutAdvisor(advice));
    }

    @Override
    long successes(AnnotationConfigApplicationContext context, String name) {
        return calls;
    }

    static Map<Workload, Supplier<Runnable>> all() {
        var calls = new BareCalls().of(EnumSet.range(Workload.PLAIN, Workload.SUSPEND));
        AtomicLong state = new AtomicLong();
        // The clock is read outside the loop, where it cannot widen the race between two threads.
        calls.put(Workload.ADMIT, () -> () -> {
            long now = System.nanoTime();
            long seen;
            do {
                seen = state.get();
            } while (!state.compareAndSet(seen, now));
        });
        return calls;
    }
}
