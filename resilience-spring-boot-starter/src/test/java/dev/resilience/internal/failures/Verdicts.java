package dev.resilience.internal.failures;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import java.util.concurrent.Callable;
import org.springframework.context.ApplicationContext;

/** Runs work under a fallback and a breaker, and tells what each made of its exception. */
final class Verdicts {
    enum Verdict {
        /** It reached the caller, and the breaker did not count it. */
        PASSED_ON,
        /** The fallback served, and the breaker did not count it. */
        UNCOUNTED,
        FAILURE
    }

    static class Guarded {
        @Degradable(name = "guarded", fallback = "instead")
        @CircuitBreaker(name = "guarded")
        boolean fellBack(Callable<?> work) throws Exception {
            throw new AssertionError("The work gave " + work.call());
        }

        boolean instead() {
            return true;
        }
    }

    private Verdicts() {}

    static Verdict ofThrowing(ApplicationContext context, Exception error) {
        return of(context, () -> {
            throw error;
        });
    }

    static Verdict of(ApplicationContext context, Callable<?> work) {
        long before = failures(context);
        try {
            context.getBean(Guarded.class).fellBack(work);
        } catch (Exception passedOn) {
            return failures(context) > before ? Verdict.FAILURE : Verdict.PASSED_ON;
        }
        return failures(context) > before ? Verdict.FAILURE : Verdict.UNCOUNTED;
    }

    static long failures(ApplicationContext context) {
        return Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "guarded", "failure");
    }
}
