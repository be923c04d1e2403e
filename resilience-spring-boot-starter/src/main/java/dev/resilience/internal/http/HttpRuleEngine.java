package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.refusals.RefusalLog;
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
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * The HTTP logic that the servlet and WebFlux adapters share. For each request, an adapter calls {@link #arrive} and
 * runs {@link #callBeforeLogin} around the rest of the filter chain. After authentication it calls {@link #setCaller}
 * and {@link #identify}, and runs {@link #callAfterLogin} around the handler. When the request ends, it calls {@link
 * #leave} and {@link RequestOutcomes#count}.
 */
public final class HttpRuleEngine implements GuardCompiler.Client, MeterBinder, SmartInitializingSingleton {

    /** After Boot's filters for forwarded headers, encoding and observation, and before Spring Security's. */
    public static final int FIRST_FILTER_ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

    private static final Priority[] PRIORITIES = Priority.values();
    private static final Pattern MILLIS = Pattern.compile("-?\\d{1,9}");

    private final HttpRuleDefinitions definitions;
    private final GuardCompiler compiler;
    private final WebEnvironment environment;
    private final OperatorLockoutCheck lockoutCheck;
    private final String forwardedHeader;
    private final ClientAddresses addresses;
    private final UntrustedProxyWarning untrustedProxy;
    private final LoudestCallers loudest;
    private final RequestOutcomes outcomes;
    private final @Nullable TenantSource tenantSource;
    private final CallerLookup lookup;
    private final LoginCheck loginCheck;

    private final Supplier<KnownRoutes> routes;
    private final OverloadControl overload;
    private volatile Supplier<RuleMatcher> matcher;
    private volatile boolean started;
    private volatile boolean hasRouteGuards;

    HttpRuleEngine(
            SettingsTree tree,
            GuardCompiler compiler,
            LoudestCallers loudest,
            RefusalLog refusals,
            CallerLookup lookup,
            ApplicationContext context) {
        this.compiler = compiler;
        this.loudest = loudest;
        this.lookup = lookup;
        environment = new WebEnvironment(context);
        loginCheck = new LoginCheck(compiler.engine(), environment);
        lockoutCheck = new OperatorLockoutCheck(environment);
        definitions = new HttpRuleDefinitions(tree, compiler, lockoutCheck, loginCheck, environment);
        outcomes = new RequestOutcomes(definitions, loudest, refusals);
        HttpSettings settings = definitions.http.settings();
        tenantSource = settings.tenant();
        ForwardedHeaders forwarded = ForwardedHeaders.of(context.getEnvironment());
        forwardedHeader = forwarded.name();
        addresses = new ClientAddresses(settings.trustedProxies(), settings.trustedPeers(), forwarded.byServer());
        untrustedProxy = new UntrustedProxyWarning(definitions, forwardedHeader);
        // Filters are created before the application's beans, so those are looked up later.
        matcher = lazyMatcher();
        routes = SingletonSupplier.of(() -> new KnownRoutes(environment.parser()))::obtain;
        overload = compiler.engine().overload();
        definitions.rules.onInstall(this::replaceMatcher);
    }

    private Supplier<RuleMatcher> lazyMatcher() {
        return SingletonSupplier.of(() -> new RuleMatcher(definitions, environment))::obtain;
    }

    /** Once the application runs, the thread that changes the rules compiles them, so that no request waits for that. */
    private void replaceMatcher() {
        Supplier<RuleMatcher> next = lazyMatcher();
        if (started) {
            var unused = next.get();
        }
        matcher = next;
    }

    public RequestOutcomes outcomes() {
        return outcomes;
    }

    Canaries canaries() {
        return new RequestCanaries(definitions);
    }

    HttpRules rules() {
        return definitions.rules;
    }

    @Override
    public void bind() {
        definitions.bind(compiler.ruleUsages());
    }

    @Override
    public void afterSingletonsInstantiated() {
        compiler.compile(); // With lazy initialization, nothing may have asked for the guards yet.
        var unused = lookup.hasResolver();
        var unusedMatcher = matcher.get();
        started = true;
    }

    /** Determines everything that needs no authentication. Returns the reply if the request must not go on. */
    public ProblemResponses.@Nullable Problem arrive(RequestState request, String method, PathContainer path) {
        request.arrivedAt = definitions.engine.time().nanos();
        request.sender = addresses.client(request.origin(forwardedHeader));
        if (request.sender.headerIgnored()) {
            untrustedProxy.headerIgnored(request);
        }
        RuleMatcher rules = matcher.get();
        RuleMatcher.Match match = rules.find(method, path, null);
        boolean ambiguous = false;
        if (isRoutedOutsideSpring(request) && !(match.actuator() && environment.servesActuator(request, path))) {
            List<PathContainer> paths = List.of(path, request.routedPath());
            ambiguous = (hasRouteGuards || rules.hasRules()) && paths.stream().anyMatch(PathForms::hasParentSegment);
            match = rules.findForAllForms(method, paths, null);
        } else {
            match = matchWithinSpring(request, method, path, match, null);
        }
        request.match = match;
        request.arrivalMethod = method;
        if (match.actuator()) {
            lockoutCheck.arrive(request, method, path);
        } else if (overload.inUse()) {
            request.learnsRoute = true;
            request.expectedRoute = routes.get().find(method, path);
        }
        if (request.sender.fromPeer()) {
            readTrustedHeaders(request, match);
        }
        countRequest(request, request.ip(), request.statedTenant);
        boolean admitted = checkAccessLists(request);
        request.exemptOnArrival = request.exempt;
        if (!admitted) {
            return ProblemResponses.DENIED;
        }
        return ambiguous ? ProblemResponses.AMBIGUOUS_PATH : null;
    }

    /** Whether a gateway's back end or another servlet may interpret the path. */
    private boolean isRoutedOutsideSpring(RequestState request) {
        return environment.isGateway() || request.isForOtherServlet();
    }

    /**
     * Spring's handlers for static files normalize a path. So the rules of its other forms apply too, unless a
     * controller matches it exactly.
     */
    private RuleMatcher.Match matchWithinSpring(
            RequestState request,
            String method,
            PathContainer path,
            RuleMatcher.Match exact,
            RuleMatcher.@Nullable Match first) {
        if (exact.actuator() || PathForms.isPlain(path.value())) {
            return exact;
        }
        RuleMatcher.Match any = exact.matcher().findForAllForms(method, List.of(path), first);
        return any.matches().equals(exact.matches()) || environment.routesExactly(request, path) ? exact : any;
    }

    /** Notes that a gateway's route has its own guards, which a path with a {@code ..} segment could bypass. */
    public void expectRouteGuards() {
        hasRouteGuards = true;
    }

    /** An invalid value is ignored, as it would be in a request from an untrusted peer. */
    private void readTrustedHeaders(RequestState request, RuleMatcher.Match match) {
        if (tenantSource != null && tenantSource.header()) {
            request.statedTenant = textOrNull(request.header(tenantSource.name()));
            setCaller(request, null, null);
        }
        String priority = request.header(HeaderNames.PRIORITY);
        for (Priority each : PRIORITIES) {
            if (each.name().equalsIgnoreCase(priority)) {
                request.callersPriority = each;
            }
        }
        String millis = request.header(HeaderNames.TIMEOUT);
        if (millis != null && !match.actuator() && MILLIS.matcher(millis).matches()) {
            request.callersDeadline = definitions.engine.remoteDeadline(
                    "caller", TimeUnit.MILLISECONDS.toNanos(Math.max(0, Long.parseLong(millis))));
        }
    }

    private static @Nullable String textOrNull(@Nullable String text) {
        return StringUtils.hasText(text) ? text : null;
    }

    private boolean checkAccessLists(RequestState request) {
        HttpSettings settings = definitions.http.settings();
        request.exempt = settings.allow().exempts(request);
        request.denied = settings.deny().denies(request);
        return !request.denied;
    }

    /** Health probes and the console's polling do not count as traffic. Their refusals do count. */
    private void countRequest(RequestState request, @Nullable String ip, @Nullable String tenant) {
        if (!request.requiredMatch().actuator()) {
            loudest.count(false, ip, request.identity.user(), tenant);
        }
    }

    /** The call to run around the rest of the request, or null if nothing applies. */
    public @Nullable Supplier<Call> callBeforeLogin(RequestState request) {
        RuleMatcher.Match match = request.requiredMatch();
        boolean gated = !match.actuator() && overload.inUse();
        boolean applies = gated || match.pattern() != null || request.callersDeadline != null || request.rank() != null;
        return applies ? () -> match.plans().before().newCall(request) : null;
    }

    /** A filter has changed the method or the path, so the rules for those apply too, from {@link #callAfterLogin} on. */
    public void rewritten(RequestState request, String method, PathContainer path) {
        RuleMatcher.Match first = request.requiredMatch();
        request.match = isRoutedOutsideSpring(request)
                ? first.matcher().findForAllForms(method, List.of(path), first)
                : matchWithinSpring(request, method, path, first.matcher().find(method, path, first), first);
    }

    /**
     * Whether to call the resolver. For the actuator it is called only if the answer matters, and for a probe never.
     */
    public boolean asksResolver(RequestState request) {
        RuleMatcher.Match match = request.requiredMatch();
        if (!lookup.hasResolver() || match.probe()) {
            return false;
        }
        CallerList deny = definitions.http.settings().deny();
        return !match.actuator()
                || match.pattern() != null
                || !match.canaries().isEmpty()
                || deny.namesUsers()
                || deny.namesTenants()
                || request.changesSettings;
    }

    /** Sets the user and the tenant, replacing earlier values. The resolver's answer only fills in what is missing. */
    public void setCaller(
            RequestState request, @Nullable Principal authenticated, CallerResolver.@Nullable Caller resolved) {
        String user = authenticated == null ? null : authenticated.getName();
        String tenant = authenticated != null && tenantSource != null && !tenantSource.header()
                ? textOrNull(SecurityUsers.claim(authenticated, tenantSource.name()))
                : request.statedTenant;
        if (resolved != null) {
            user = user != null ? user : textOrNull(resolved.user());
            tenant = tenant != null ? tenant : textOrNull(resolved.tenant());
        }
        if (user != null && !request.isForActuator()) {
            loginCheck.noteUser();
        }
        request.identity = user == null && tenant == null
                ? RequestState.Identity.UNKNOWN
                : new RequestState.Identity(user, tenant, definitions.tenants.get(tenant));
    }

    /** Whether the caller is known well enough to apply every rule and list. */
    public boolean knowsCaller(RequestState request) {
        RequestState.Identity known = request.identity;
        return known.user() != null && (known.tenant() != null || !definitions.needsTenants());
    }

    /**
     * Counts the caller and picks its canary variants. Call it once for each request. Returns false for a caller on the
     * deny list.
     */
    public boolean identify(RequestState request) {
        List<Canary> canaries = request.requiredMatch().canaries();
        if (!canaries.isEmpty()) {
            request.variants =
                    canaries.stream().filter(canary -> canary.includes(request)).toList();
            request.identifiedAt = definitions.engine.time().nanos();
            request.identified = true;
        }
        String uncounted = request.statedTenant == null ? request.identity.tenant() : null;
        if (request.identity.user() == null && uncounted == null) {
            return true;
        }
        countRequest(request, null, uncounted);
        return checkAccessLists(request);
    }

    /** Whether the caller, as far as it is known now, is on the deny list. */
    public boolean denies(RequestState request) {
        return !checkAccessLists(request);
    }

    /** The call to run around the handler, or null if nothing more applies. */
    public @Nullable Supplier<Call> callAfterLogin(RequestState request) {
        RuleMatcher.Match match = request.requiredMatch();
        return match.plans().limitsAfter()
                        || request.rank() != request.admissionPriority
                        || (request.gate != null && request.gate.mayRefuseEarly())
                ? () -> match.plans().after().newCall(request)
                : null;
    }

    /** Counts a servlet container's thread as busy (1) or as free again (-1). */
    public void countThread(int change) {
        overload.countThread(change);
    }

    CallerList denyList() {
        return definitions.http.settings().deny();
    }

    /** Call it once, when the request has ended. */
    public void leave(RequestState request) {
        request.atEnd.run();
        String newRoute = request.learnsRoute ? request.unexpectedRoute() : null;
        if (newRoute != null) {
            routes.get().learn(request.arrivalMethod, newRoute);
        }
        if (request.changesSettings) {
            lockoutCheck.leave(request);
        }
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        definitions.admissionWithoutRule.bindTo(meters);
        definitions.rules.bindTo(meters);
        definitions.canaries.values().forEach(canary -> canary.bindTo(meters));
    }
}
