package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Traffic;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.security.SecurityUsers;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.Canaries;
import dev.resilience.web.LoudestCallers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * What both web stacks ask, in this order: {@link #arrive}, the plan {@link #before} authentication, {@link #setCaller},
 * {@link #identify}, the plan {@link #after} it, {@link #leave} and {@link #count}.
 */
public final class HttpRuleEngine implements GuardCompiler.Client, Canaries, MeterBinder, SmartInitializingSingleton {

    private static final Priority[] PRIORITIES = Priority.values();
    private static final Pattern MILLIS = Pattern.compile("-?\\d{1,9}");

    private final HttpRuleDefinitions setup;
    private final GuardCompiler compiler;
    private final WebEnvironment surroundings;
    private final OperatorLockoutCheck operators;
    private final ClientAddresses addresses;
    private final LoudestCallers loudest;
    private final @Nullable TenantSource tenantSource;
    private final CallerLookup lookup;
    private final LoginCheck logins;
    private final Supplier<RuleMatcher> routes;

    public HttpRuleEngine(
            SettingsTree tree,
            GuardCompiler compiler,
            LoudestCallers loudest,
            CallerLookup lookup,
            ApplicationContext context) {
        this.compiler = compiler;
        this.loudest = loudest;
        this.lookup = lookup;
        logins = new LoginCheck(compiler.engine());
        surroundings = new WebEnvironment(tree, context);
        operators = new OperatorLockoutCheck(surroundings);
        setup = new HttpRuleDefinitions(tree, compiler, operators, surroundings, HttpProperties.hasResolver(context));
        HttpSettings settings = setup.http.settings();
        tenantSource = settings.tenant();
        addresses = new ClientAddresses(surroundings.proxies(settings.trustedProxies()), settings.trustedPeers());
        // Filters are made before the application's beans, so those are looked up later.
        routes = SingletonSupplier.of(() -> new RuleMatcher(setup, surroundings))::obtain;
    }

    @Override
    public void bind() {
        setup.bindLimits();
        surroundings.check(setup);
        surroundings.check(logins);
    }

    @Override
    public void afterSingletonsInstantiated() {
        compiler.compile(); // With lazy initialization, nothing may have asked for the guards yet.
        var unused = lookup.hasResolver();
        var unusedMatcher = routes.get();
    }

    /** Learns all that needs no authentication, and answers false for a caller on the deny list. */
    public boolean arrive(RequestState visit, String method, PathContainer path) {
        visit.arrivedAt = setup.engine.time().nanos();
        ClientAddresses.Address connection = addresses.of(visit.peer());
        visit.address = addresses.client(connection, visit);
        RuleMatcher.Route route = routes.get().find(method, path, null);
        visit.applied = route;
        if (route.actuator()) {
            operators.arrive(visit, method, path);
        }
        if (connection.peer()) {
            believe(visit, route);
        }
        countRequest(visit, visit.ip(), visit.statedTenant);
        return admits(visit);
    }

    /** A value that cannot be read is ignored: the request then runs as one from a stranger would. */
    private void believe(RequestState visit, RuleMatcher.Route route) {
        if (tenantSource != null && tenantSource.header()) {
            visit.statedTenant = textOrNull(visit.header(tenantSource.name()));
            setCaller(visit, null, null);
        }
        String priority = visit.header(HeaderNames.PRIORITY);
        for (Priority each : PRIORITIES) {
            if (each.name().equalsIgnoreCase(priority)) {
                visit.callersPriority = each;
            }
        }
        String millis = visit.header(HeaderNames.TIMEOUT);
        if (millis != null && !route.actuator() && MILLIS.matcher(millis).matches()) {
            visit.callersDeadline =
                    setup.engine.remoteDeadline("caller", Math.max(0, Long.parseLong(millis)) * 1_000_000);
        }
    }

    private static @Nullable String textOrNull(@Nullable String text) {
        return StringUtils.hasText(text) ? text : null;
    }

    private boolean admits(RequestState visit) {
        HttpSettings settings = setup.http.settings();
        visit.exempt = settings.allow().contains(visit);
        visit.denied = settings.deny().contains(visit);
        return !visit.denied;
    }

    /** Probes and the console's polling are no traffic. Their refusals do count. */
    private void countRequest(RequestState visit, @Nullable String ip, @Nullable String tenant) {
        if (!Objects.requireNonNull(visit.applied).actuator()) {
            loudest.count(false, ip, visit.identity.user(), tenant);
        }
    }

    /** The call to run around the rest of the request, or null if nothing applies. */
    public @Nullable Supplier<Call> before(RequestState visit) {
        RuleMatcher.Route route = Objects.requireNonNull(visit.applied);
        return route.pattern() == null && visit.callersDeadline == null && visit.rank() == null
                ? null
                : () -> route.before().newCall(visit);
    }

    /** A filter has changed the method or the path, so the rules for those apply too, from {@link #after} on. */
    public void rewritten(RequestState visit, String method, PathContainer path) {
        visit.applied = routes.get().find(method, path, visit.applied);
    }

    public boolean isForActuator(RequestState visit) {
        return Objects.requireNonNull(visit.applied).actuator();
    }

    /** Whether the resolver is asked. For the actuator it is only if the answer matters, and for a probe never. */
    public boolean asksResolver(RequestState visit) {
        RuleMatcher.Route route = Objects.requireNonNull(visit.applied);
        if (!lookup.hasResolver() || route.probe()) {
            return false;
        }
        CallerList deny = setup.http.settings().deny();
        return !route.actuator()
                || route.pattern() != null
                || !route.canaries().isEmpty()
                || deny.namesUsers()
                || deny.namesTenants()
                || visit.changesSettings;
    }

    /** Sets the user and the tenant, in place of any that were set before. The resolver's parts count last. */
    public void setCaller(
            RequestState visit, @Nullable Principal authenticated, CallerResolver.@Nullable Caller resolved) {
        String user = authenticated == null ? null : authenticated.getName();
        String tenant = authenticated != null && tenantSource != null && !tenantSource.header()
                ? textOrNull(SecurityUsers.claim(authenticated, tenantSource.name()))
                : visit.statedTenant;
        if (resolved != null) {
            user = user != null ? user : textOrNull(resolved.user());
            tenant = tenant != null ? tenant : textOrNull(resolved.tenant());
        }
        if (user != null && !isForActuator(visit)) {
            logins.sawUser();
        }
        visit.identity = user == null && tenant == null
                ? RequestState.Identity.UNKNOWN
                : new RequestState.Identity(user, tenant, setup.tenants.get(tenant));
    }

    /** Whether enough is known of the caller for every rule and list. */
    public boolean knowsCaller(RequestState visit) {
        RequestState.Identity known = visit.identity;
        return known.user() != null && (known.tenant() != null || !setup.needsTenants());
    }

    /** Counts the caller and picks the variants, once for a request. Answers false for a caller on the deny list. */
    public boolean identify(RequestState visit) {
        List<Canary> canaries = Objects.requireNonNull(visit.applied).canaries();
        if (!canaries.isEmpty()) {
            visit.variants =
                    canaries.stream().filter(canary -> canary.includes(visit)).toList();
            visit.identifiedAt = setup.engine.time().nanos();
            visit.identified = true;
        }
        String uncounted = visit.statedTenant == null ? visit.identity.tenant() : null;
        if (visit.identity.user() == null && uncounted == null) {
            return true;
        }
        countRequest(visit, null, uncounted);
        return admits(visit);
    }

    /** Whether the deny list holds the caller as it is known now. */
    public boolean denies(RequestState visit) {
        return !admits(visit);
    }

    /** The call to run around the handler, or null if nothing more applies. */
    public @Nullable Supplier<Call> after(RequestState visit) {
        RuleMatcher.Route route = Objects.requireNonNull(visit.applied);
        return route.limitsAfter() || visit.rank() != visit.askedAt
                ? () -> route.after().newCall(visit)
                : null;
    }

    /** Counts a refusal, by a rule or by any guard further in, against the caller. */
    public void refused(RequestState visit) {
        visit.refused = true;
        RequestState.Identity known = visit.identity;
        loudest.count(true, visit.ip(), known.user(), known.tenant());
    }

    /** To be called once, when the request has ended. */
    public void leave(RequestState visit) {
        visit.atEnd.run();
        if (visit.changesSettings) {
            operators.leave(visit);
        }
    }

    /**
     * Counts a request by its reply. A client that hung up may leave a 500 behind, which nobody reads.
     *
     * @param error what the request ended with, whether or not the application handled it
     * @param unanswered whether that error takes the place of the reply, or cuts it short
     */
    public void count(RequestState visit, @Nullable Throwable error, boolean unanswered) {
        long now = setup.engine.time().nanos();
        boolean failed = (unanswered || visit.status() >= 500) && (error == null || !isCancel(error));
        if (visit.applied != null && !visit.applied.actuator()) {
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

    /** Whether this error only says that the client has hung up. */
    public boolean isCancel(Throwable error) {
        return setup.engine.host().classify(error) == Outcome.CANCELLED;
    }

    @Override
    public boolean includes(String canary) {
        return isIn(canary, CurrentCall.request());
    }

    @Override
    public boolean includes(String canary, Map<String, Object> attributes) {
        return isIn(canary, attributes.get(RequestState.ATTRIBUTE));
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
        if (!(request instanceof RequestState visit)) {
            return false;
        }
        if (!visit.identified && visit.awaitsInterceptors()) {
            return Objects.requireNonNull(visit.applied).canaries().contains(canary) && canary.includes(visit);
        }
        return visit.variants.contains(canary);
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        setup.unruled.bindTo(meters);
        setup.rules.forEach(rule -> rule.admittance.bindTo(meters));
        setup.canaries.values().forEach(canary -> canary.bindTo(meters));
    }
}
