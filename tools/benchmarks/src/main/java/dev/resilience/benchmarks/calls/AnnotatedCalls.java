package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Service.FALLBACK;
import static dev.resilience.benchmarks.calls.Service.LIVE;

import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.springframework.beans.BeanUtils;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;

/** The workloads that call a bean's methods, which are the same under each library's annotations. */
abstract class AnnotatedCalls {
    /** More calls than any of the breakers needs to open. */
    private static final int CALLS_TO_OPEN = 200;

    private static final int USERS = 1024;

    private final Class<? extends Service> service;
    private final String annotations;
    private final Class<? extends RuntimeException> refusal;

    /**
     * @param annotations the source of a limit and a breaker, with {@code %1$s} for their name
     * @param refusal what its limit throws
     */
    AnnotatedCalls(Class<? extends Service> service, String annotations, Class<? extends RuntimeException> refusal) {
        this.service = service;
        this.annotations = annotations;
        this.refusal = refusal;
    }

    @EnableAspectJAutoProxy(proxyTargetClass = true)
    static class Proxies {}

    /** Adds the library's aspects. */
    abstract void configure(AnnotationConfigApplicationContext context);

    /** The successes that the breaker of this name has counted. */
    abstract long successes(AnnotationConfigApplicationContext context, String name);

    Map<Workload, Supplier<Runnable>> of(Set<Workload> workloads) {
        Map<Workload, Supplier<Runnable>> calls = new EnumMap<>(Workload.class);
        for (Workload workload : workloads) {
            calls.put(workload, () -> setUp(workload));
        }
        return calls;
    }

    private Runnable setUp(Workload workload) {
        var context = new AnnotationConfigApplicationContext();
        Class<?> type = switch (workload) {
            case MANY_METHODS -> ManyMethods.generate(annotations);
            case SUSPEND -> kotlinClass("SuspendService");
            default -> service;
        };
        context.setClassLoader(type.getClassLoader());
        context.register(Proxies.class, type);
        configure(context);
        context.refresh();
        if (workload == Workload.MANY_METHODS) {
            IntConsumer methods = ManyMethods.caller(context.getBean(type));
            counted(context, ManyMethods.nameOf(0), () -> methods.accept(0));
            return () -> methods.accept(ThreadLocalRandom.current().nextInt(ManyMethods.COUNT));
        }
        if (workload == Workload.SUSPEND) {
            Object caller = BeanUtils.instantiateClass(
                    kotlinClass("SuspendCaller").getConstructors()[0], context.getBean(type));
            return counted(context, "suspending", (Runnable) caller);
        }
        Service bean = context.getBean(service);
        return switch (workload) {
            case PLAIN -> counted(context, "plain", () -> expect(LIVE.equals(bean.plain())));
            case FUTURE -> counted(context, "future", () -> Results.readyFuture(bean::future));
            case LATE_FUTURE -> counted(context, "future", () -> Results.lateFuture(bean::future));
            case MONO -> counted(context, "mono", () -> Results.readyMono(bean::mono));
            case LATE_MONO -> counted(context, "mono", () -> Results.lateMono(bean::mono));
            case SHORT_FLUX -> counted(context, "flux", stream(bean, 1));
            case LONG_FLUX -> counted(context, "flux", stream(bean, 1000));
            case LAYERED -> counted(context, "layered", () -> expect(LIVE.equals(bean.layered())));
            case LAYERED_MONO -> counted(context, "layered", () -> Results.lateMono(bean::layeredMono));
            case EXPRESSIONS ->
                counted(
                        context,
                        "expressions",
                        () -> expect(
                                bean.withExpressions(new Service.Order(user())).code() == 200));
            case STALE -> counted(context, "stale", () -> expect(LIVE.equals(bean.withStaleValue(user()))));
            case REFUSED -> afterReaching(() -> isRefused(bean));
            case FALLBACK -> afterReaching(() -> fallsBack(bean));
            case MONO_FALLBACK ->
                afterReaching(() -> Results.subscribe(bean.brokenMono()).got(1, FALLBACK));
            default -> throw new IllegalArgumentException(workload + " calls no bean.");
        };
    }

    /** Kotlin's classes are compiled after these. */
    private static Class<?> kotlinClass(String name) {
        return ClassUtils.resolveClassName(AnnotatedCalls.class.getPackageName() + "." + name, null);
    }

    private static long user() {
        return 1_000_000L + ThreadLocalRandom.current().nextInt(USERS);
    }

    /** The range is hidden, because Reactor has shortcuts for one. */
    private static Runnable stream(Service bean, int elements) {
        Flux<Integer> source = Flux.range(1, elements).hide();
        return () -> expect(Results.subscribe(bean.flux(source)).got(elements, elements));
    }

    /** An unguarded method would succeed too, so this first checks that the library counts a call. */
    private Runnable counted(AnnotationConfigApplicationContext context, String name, Runnable call) {
        long before = successes(context, name);
        call.run();
        expect(successes(context, name) == before + 1);
        return call;
    }

    private static Runnable afterReaching(BooleanSupplier path) {
        for (int i = 0; i < CALLS_TO_OPEN; i++) {
            if (path.getAsBoolean()) {
                break;
            }
        }
        return () -> expect(path.getAsBoolean());
    }

    private boolean isRefused(Service bean) {
        try {
            bean.exhausted();
            return false;
        } catch (RuntimeException thrown) {
            return refusal.isInstance(thrown);
        }
    }

    /** Each fallback takes only its library's refusal, so its answer proves that the breaker is open. */
    private static boolean fallsBack(Service bean) {
        try {
            return FALLBACK.equals(bean.broken());
        } catch (IllegalStateException stillClosed) {
            return false;
        }
    }
}
