package dev.resilience.web.rules;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Span;
import dev.resilience.core.internal.Traffic;
import dev.resilience.core.settings.Names;
import dev.resilience.security.Users;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.Canaries;
import dev.resilience.web.HttpSettings;
import dev.resilience.web.LoudestCallers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * What both filters ask, in this order: {@link #arrive}, the plan {@link #before} authentication, {@link #identify}, the
 * plan {@link #after} it, and {@link #leave}.
 */
public final class FrontDoor implements Catalog.Client, Canaries, MeterBinder, SmartInitializingSingleton {
    public static final String TIMEOUT_HEADER = "Resilience-Timeout-Ms";
    public static final String PRIORITY_HEADER = "Resilience-Priority";

    private static final Object[] NO_ARGUMENTS = {};
    private static final Priority[] PRIORITIES = Priority.values();
    private static final Pattern MILLIS = Pattern.compile("-?\\d{1,9}");

    private final Setup setup;
    private final Catalog catalog;
    private final OutrunTimeouts outrun;
    private final Surroundings surroundings;
    private final Operators operators;
    private final Addresses addresses;
    private final LoudestCallers loudest;
    private final @Nullable TenantSource tenantSource;
    private final Supplier<Optional<CallerResolver>> resolver;
    private final Supplier<Routes> routes;

    public FrontDoor(SettingsTree tree, Catalog catalog, LoudestCallers loudest, ApplicationContext context) {
        this.catalog = catalog;
        this.loudest = loudest;
        outrun = new OutrunTimeouts(catalog, context);
        surroundings = new Surroundings(tree, context);
        operators = new Operators(surroundings);
        setup = new Setup(tree, catalog, operators, surroundings, Sections.hasResolver(context));
        HttpSettings settings = setup.http.settings();
        tenantSource = settings.tenant();
        addresses = new Addresses(surroundings.proxies(settings.trustedProxies()), settings.trustedPeers());
        // Filters are made before the application's beans, so those are looked up later.
        resolver = SingletonSupplier.of(() -> Optional.ofNullable(
                context.getBeanProvider(CallerResolver.class).getIfAvailable()))::obtain;
        routes = SingletonSupplier.of(() -> new Routes(setup, surroundings.parser(), surroundings.actuatorPaths()))
                ::obtain;
    }

    @Override
    public void bind() {
        setup.bindLimits();
        surroundings.check(setup);
    }

    @Override
    public void afterSingletonsInstantiated() {
        catalog.compile(); // With lazy initialization, nothing may have asked for the guards yet.
        var unused = resolver.get();
        outrun.report(routes.get());
    }

    /** Learns all that needs no authentication, and answers false for a caller on the deny list. */
    public boolean arrive(Visit visit, String method, PathContainer path) {
        visit.arrivedAt = setup.engine.time().nanos();
        Addresses.Address connection = addresses.of(visit.peer());
        visit.address = addresses.client(connection, visit);
        Routes.Route route = routes.get().find(method, path, null);
        visit.applied = route;
        if (route.actuator()) {
            operators.arrive(visit, method);
        }
        if (connection.peer()) {
            believe(visit, route);
        }
        countRequest(visit, visit.ip(), visit.tenantId);
        return admits(visit);
    }

    /** A value that cannot be read is ignored: the request then runs as one from a stranger would. */
    private void believe(Visit visit, Routes.Route route) {
        if (tenantSource != null && tenantSource.header()) {
            setTenant(visit, visit.header(tenantSource.name()));
        }
        String priority = visit.header(PRIORITY_HEADER);
        for (Priority each : PRIORITIES) {
            if (each.name().equalsIgnoreCase(priority)) {
                visit.callersPriority = each;
            }
        }
        String millis = visit.header(TIMEOUT_HEADER);
        if (millis != null && !route.actuator() && MILLIS.matcher(millis).matches()) {
            visit.callersDeadline = new Span(
                    setup.engine.time(), "caller", Math.max(0, Long.parseLong(millis)) * 1_000_000, true, null);
        }
    }

    private void setTenant(Visit visit, @Nullable String id) {
        if (id != null && !id.isBlank()) {
            visit.tenantId = id;
            visit.tenantSettings = setup.tenants.get(id);
        }
    }

    private boolean admits(Visit visit) {
        HttpSettings settings = setup.http.settings();
        visit.exempt = settings.allow().contains(visit);
        visit.denied = settings.deny().contains(visit);
        return !visit.denied;
    }

    /** Probes and the console's polling are no traffic. Their refusals do count. */
    private void countRequest(Visit visit, @Nullable String ip, @Nullable String tenant) {
        if (!Objects.requireNonNull(visit.applied).actuator()) {
            loudest.count(false, ip, visit.userName, tenant);
        }
    }

    /** The call to run around the rest of the request, or null if nothing applies. */
    public @Nullable Supplier<Call> before(Visit visit) {
        Routes.Route route = Objects.requireNonNull(visit.applied);
        return route.pattern() == null && visit.callersDeadline == null && visit.rank() == null
                ? null
                : () -> new Call(route.before(), visit, NO_ARGUMENTS);
    }

    /** A filter has changed the method or the path, so the rules for those apply too, from {@link #after} on. */
    public void rewritten(Visit visit, String method, PathContainer path) {
        visit.applied = routes.get().find(method, path, visit.applied);
    }

    /** Learns the user, the tenant and the variants, and answers false for a caller on the deny list. */
    public boolean identify(Visit visit, @Nullable Principal principal) {
        boolean tenantCounted = visit.tenantId != null;
        if (principal != null) {
            visit.userName = principal.getName();
            if (tenantSource != null && !tenantSource.header()) {
                setTenant(visit, Users.claim(principal, tenantSource.name()));
            }
        }
        CallerResolver.Caller resolved = resolver.get()
                .map(bean -> bean.resolve(visit.httpRequest(), principal))
                .orElse(null);
        if (resolved != null && visit.userName == null && StringUtils.hasText(resolved.user())) {
            visit.userName = resolved.user();
        }
        if (resolved != null && visit.tenantId == null) {
            setTenant(visit, resolved.tenant());
        }
        List<Canary> canaries = Objects.requireNonNull(visit.applied).canaries();
        if (!canaries.isEmpty()) {
            visit.variants =
                    canaries.stream().filter(canary -> canary.includes(visit)).toList();
            visit.identifiedAt = setup.engine.time().nanos();
            visit.identified = true;
        }
        if (visit.userName == null && (tenantCounted || visit.tenantId == null)) {
            return true;
        }
        countRequest(visit, null, tenantCounted ? null : visit.tenantId);
        return admits(visit);
    }

    /** The call to run around the handler, or null if nothing more applies. */
    public @Nullable Supplier<Call> after(Visit visit) {
        Routes.Route route = Objects.requireNonNull(visit.applied);
        return route.limitsAfter() || visit.rank() != visit.askedAt
                ? () -> new Call(route.after(), visit, NO_ARGUMENTS)
                : null;
    }

    /** Counts a refusal, by a rule or by any guard further in, against the caller. */
    public void refused(Visit visit) {
        visit.refused = true;
        loudest.count(true, visit.ip(), visit.userName, visit.tenantId);
    }

    /** To be called once, when the request has ended. It has {@code thrown} if an exception left the filters. */
    public void leave(Visit visit, boolean thrown) {
        visit.atEnd.run();
        long now = setup.engine.time().nanos();
        boolean failed = thrown || visit.status() >= 500;
        if (visit.applied != null && visit.applied.actuator()) {
            operators.leave(visit);
        } else if (visit.applied != null) {
            Traffic.Result reply =
                    visit.refused ? Traffic.Result.REFUSED : failed ? Traffic.Result.FAILED : Traffic.Result.SERVED;
            visit.countIn(setup.engine.traffic(), visit.rank(), reply, now - visit.arrivedAt);
        }
        if (visit.identified && visit.turnedAway() == null) {
            for (Canary canary : Objects.requireNonNull(visit.applied).canaries()) {
                canary.record(visit.variants.contains(canary), failed, now - visit.identifiedAt);
            }
        }
    }

    @Override
    public boolean includes(String canary) {
        return isIn(canary, Ambient.request());
    }

    @Override
    public boolean includes(String canary, Map<String, Object> attributes) {
        return isIn(canary, attributes.get(Visit.ATTRIBUTE));
    }

    private boolean isIn(String name, @Nullable Object request) {
        Canary canary = setup.canaries.get(Names.squash(name));
        if (canary == null) {
            throw new IllegalArgumentException("There is no \"" + name + "\" among resilience.http.canaries."
                    + Names.suggest(
                            name,
                            setup.canaries.values().stream()
                                    .map(each -> each.name)
                                    .toList()));
        }
        return request instanceof Visit visit && visit.variants.contains(canary);
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        setup.unruled.bindTo(meters);
        setup.rules.forEach(rule -> rule.admittance.bindTo(meters));
        setup.canaries.values().forEach(canary -> canary.bindTo(meters));
    }
}
