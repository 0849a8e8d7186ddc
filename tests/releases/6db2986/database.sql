--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: publish_changes(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.publish_changes() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    published bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('tapestry.publish_changes'));
    UPDATE changes SET revision = numbered.revision
    FROM (
        SELECT serial, (SELECT max(revision) FROM changes) + row_number() OVER (ORDER BY serial) AS revision
        FROM changes WHERE revision IS NULL
    ) numbered
    WHERE changes.serial = numbered.serial;
    GET DIAGNOSTICS published = ROW_COUNT;
    IF published > 0 THEN
        NOTIFY tapestry;
    END IF;
    RETURN published;
END
$$;


--
-- Name: record_change(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.record_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        INSERT INTO changes (kind, namespace, name, source) VALUES (OLD.kind, OLD.namespace, OLD.name, TG_TABLE_NAME);
    ELSIF TG_TABLE_NAME = 'resources' THEN
        INSERT INTO changes (kind, namespace, name, source) VALUES (NEW.kind, NEW.namespace, NEW.name, TG_TABLE_NAME);
    ELSE
        INSERT INTO changes (kind, namespace, name, source, source_id) VALUES (NEW.kind, NEW.namespace, NEW.name, TG_TABLE_NAME, NEW.id);
    END IF;
    RETURN NULL;
END
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: changes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.changes (
    serial bigint NOT NULL,
    revision bigint,
    nonce bigint DEFAULT floor((random() * ('1000000000000000'::numeric)::double precision)) NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    source_id uuid,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: changes_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.changes ALTER COLUMN serial ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.changes_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.events (
    id uuid NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    reason text NOT NULL,
    message text NOT NULL,
    created_at timestamp with time zone NOT NULL
);


--
-- Name: idempotency_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.idempotency_keys (
    actor text NOT NULL,
    key text NOT NULL,
    request_digest text NOT NULL,
    answer jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: operations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.operations (
    id uuid NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    resource_id text NOT NULL,
    generation bigint NOT NULL,
    verb text NOT NULL,
    action text,
    token text,
    actor text NOT NULL,
    state text DEFAULT 'Pending'::text NOT NULL,
    message text NOT NULL,
    progress jsonb,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone
);


--
-- Name: resources; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.resources (
    kind text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    uid text,
    origin text NOT NULL,
    generation bigint NOT NULL,
    applied_generation bigint DEFAULT 0 NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    spec jsonb NOT NULL,
    requests jsonb DEFAULT '{}'::jsonb NOT NULL,
    credential bytea,
    status jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    CONSTRAINT resources_origin_check CHECK ((origin = ANY (ARRAY['api'::text, 'kubernetes'::text])))
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	initial	2026-12-27 10:37:08.825812+00	t	\\xb6d6f2c979fbf6f95a155370c068e409a9c86d073f31cd5c3c9520c2cda9094094ad6587dc40a5d1420e1c58c4fc2562	131679226
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.changes (serial, revision, nonce, kind, namespace, name, source, source_id, created_at) FROM stdin;
1	0	717046991414613					\N	2026-12-27 10:37:08.825812+00
2	1	914181322541831	ClusterBinding		edge	resources	\N	2026-12-27 10:37:15.65699+00
3	2	301482800898619	ClusterBinding		edge	operations	01a2b713-7603-75cf-8eeb-3895e101397e	2026-12-27 10:37:15.65699+00
4	3	724857229842976	ClusterBinding		edge	operations	01a2b713-7603-75cf-8eeb-3895e101397e	2026-12-27 10:37:15.806569+00
5	4	760129641398272	ClusterBinding		edge	resources	\N	2026-12-27 10:37:15.985301+00
6	5	934302534660121	ClusterBinding		edge	operations	01a2b713-7603-75cf-8eeb-3895e101397e	2026-12-27 10:37:15.985301+00
7	6	976476163149572	ClusterBinding		edge	events	01a2b713-774b-77d9-a7b6-b6801e9fac77	2026-12-27 10:37:16.053204+00
8	7	783625658891641	ClusterBinding		edge	events	01a2b713-7793-7652-93e8-61845d0f347f	2026-12-27 10:37:16.117555+00
9	8	971227536568795	ClusterBinding		edge	events	01a2b713-77aa-73a2-b4a6-abe3a4432a43	2026-12-27 10:37:16.167729+00
10	9	630682496635466	ClusterBinding		no-secret	resources	\N	2026-12-27 10:37:16.612741+00
11	10	472275384578999	ClusterBinding		edge	resources	\N	2026-12-27 10:37:16.615051+00
12	11	391660068577268	ClusterBinding		edge	events	01a2b713-79ab-7277-922a-2481a884142b	2026-12-27 10:37:16.655875+00
13	12	92131267307694	ClusterBinding		no-secret	events	01a2b713-7a23-755e-b594-1be1c8bded4e	2026-12-27 10:37:16.73256+00
14	13	727936073283944	ClusterBinding		no-secret	resources	\N	2026-12-27 10:37:16.728771+00
15	14	170292546416440	ClusterBinding		no-secret	events	01a2b713-7a9c-725a-9a05-e0ad21d4876d	2026-12-27 10:37:16.844705+00
16	15	792997124356467	ClusterBinding		no-secret	resources	\N	2026-12-27 10:37:16.842525+00
17	16	913100846703103	Secret	frozen	s3	resources	\N	2026-12-27 10:37:17.135693+00
18	17	637461958482657	Secret	frozen	s3	operations	01a2b713-7bcd-719d-80ef-dc58c11ee3c0	2026-12-27 10:37:17.135693+00
19	18	843430044675721	Secret	frozen	s3	operations	01a2b713-7bcd-719d-80ef-dc58c11ee3c0	2026-12-27 10:37:17.26325+00
20	19	999750319227650	Secret	frozen	age	resources	\N	2026-12-27 10:37:17.569495+00
21	20	261767773929058	Secret	frozen	age	operations	01a2b713-7d7f-71b4-83cb-59ed2dadc691	2026-12-27 10:37:17.569495+00
22	21	434130982715995	Secret	frozen	age	operations	01a2b713-7d7f-71b4-83cb-59ed2dadc691	2026-12-27 10:37:17.602825+00
23	22	661847311124554	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:17.94769+00
24	23	330122452396647	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:18.060227+00
25	24	981823400586998	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:18.060227+00
26	25	744706911476131	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:18.101339+00
27	26	300333501552193	EtcdCluster	frozen	cache	events	01a2b713-817c-72c0-9834-09e876c60dd1	2026-12-27 10:37:18.643264+00
28	27	338757846947373	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:18.759678+00
29	28	205188041089763	EtcdCluster	frozen	orders	events	01a2b713-8324-7092-a630-68848f70a9bf	2026-12-27 10:37:19.037634+00
30	29	663994337256761	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:19.262811+00
31	30	67650658917054	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:19.262811+00
32	31	484031937095870	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:19.28702+00
33	32	589482129100434	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:19.585892+00
34	33	516636306712203	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:19.585892+00
35	34	713274122899622	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:19.768276+00
36	35	380837212030093	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:20.145939+00
37	36	346987129126346	EtcdCluster	frozen	orders	events	01a2b713-90a0-7128-9cb1-73153b9b3f30	2026-12-27 10:37:22.49836+00
38	37	931966831053794	EtcdCluster	frozen	cache	events	01a2b713-90a7-72a5-babc-98edb20bc6e5	2026-12-27 10:37:22.544626+00
39	38	764123727439266	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:22.61972+00
40	39	371825338268139	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:22.627072+00
41	40	395220241396465	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:22.627072+00
42	41	178534739256409	EtcdCluster	frozen	cache	events	01a2b713-910b-73e1-85b3-081964083f09	2026-12-27 10:37:22.650234+00
43	42	348250103786254	EtcdCluster	frozen	orders	events	01a2b713-910d-7305-afd4-20c589328a45	2026-12-27 10:37:22.656896+00
44	43	834306398979939	EtcdCluster	frozen	cache	events	01a2b713-922f-709b-b8e7-155e41786c26	2026-12-27 10:37:22.920035+00
45	44	875192689780724	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:22.941946+00
46	45	782041674217156	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:22.941946+00
47	46	317790020709161	EtcdCluster	frozen	cache	resources	\N	2026-12-27 10:37:22.988246+00
48	47	109160207852897	EtcdCluster	frozen	orders	events	01a2b713-9381-75b7-8291-68afbb12dac2	2026-12-27 10:37:23.221447+00
49	48	504111436374173	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:23.219155+00
50	49	309576662472123	EtcdCluster	frozen	orders	operations	01a2b713-7f69-758f-983b-5c0edb41e326	2026-12-27 10:37:23.219155+00
51	50	765754390230741	EtcdBackup	frozen	plain	resources	\N	2026-12-27 10:37:29.832756+00
52	51	170261422491774	EtcdBackup	frozen	plain	operations	01a2b713-ad63-737a-ac31-446f64c2d9ec	2026-12-27 10:37:29.832756+00
53	52	792513792978296	EtcdBackup	frozen	plain	operations	01a2b713-ad63-737a-ac31-446f64c2d9ec	2026-12-27 10:37:29.862972+00
54	53	493403880655364	EtcdBackup	frozen	plain	events	01a2b713-adc5-7279-984d-00aacc176797	2026-12-27 10:37:29.964074+00
55	54	742509186852068	EtcdBackup	frozen	plain	resources	\N	2026-12-27 10:37:29.967368+00
56	55	299907764519321	EtcdBackup	frozen	plain	operations	01a2b713-ad63-737a-ac31-446f64c2d9ec	2026-12-27 10:37:29.967368+00
57	56	995580390815674	EtcdBackup	frozen	plain	resources	\N	2026-12-27 10:37:30.286405+00
58	57	393462642955960	EtcdBackup	frozen	plain	operations	01a2b713-ad63-737a-ac31-446f64c2d9ec	2026-12-27 10:37:30.286405+00
59	58	166589391270345	EtcdBackup	frozen	plain	resources	\N	2026-12-27 10:37:32.118748+00
60	59	452723856085141	EtcdBackup	frozen	plain	operations	01a2b713-ad63-737a-ac31-446f64c2d9ec	2026-12-27 10:37:32.118748+00
61	60	698142762985839	EtcdBackup	frozen	plain	events	01a2b713-b64a-74f4-911e-a67b5ee5f5f4	2026-12-27 10:37:32.131603+00
62	61	184115581906441	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:32.375096+00
63	62	765136203277017	EtcdBackup	frozen	compressed	resources	\N	2026-12-27 10:37:32.809587+00
64	63	251632016671027	EtcdBackup	frozen	compressed	events	01a2b713-b99f-715b-9c5a-2e3fbfcff33a	2026-12-27 10:37:32.974586+00
65	64	622163474920546	EtcdBackup	frozen	compressed	resources	\N	2026-12-27 10:37:32.977626+00
66	65	254157535063399	EtcdBackup	frozen	compressed	resources	\N	2026-12-27 10:37:33.522639+00
67	66	518379943218789	EtcdBackup	frozen	compressed	events	01a2b713-c2c5-7542-8997-5ed3ab38ef74	2026-12-27 10:37:35.319784+00
68	67	14732910804479	EtcdBackup	frozen	compressed	resources	\N	2026-12-27 10:37:35.337952+00
69	68	87163670277621	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:35.569636+00
70	69	413744365581731	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:37:35.710318+00
72	71	756478115833754	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:35.754558+00
71	70	371102841606209	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:35.710318+00
246	245	420401117785466	ClusterBinding		no-secret	resources	\N	2026-12-27 10:38:46.054498+00
73	72	608576109702893	EtcdBackup	frozen	encrypted	events	01a2b713-c4cc-709d-8d5d-34b625365220	2026-12-27 10:37:35.846043+00
96	95	431758014430077	EtcdBackup	frozen	both	events	01a2b713-e668-74ff-af57-b66ca3d5068e	2026-12-27 10:37:44.449703+00
81	80	725535918769169	EtcdBackup	frozen	encrypted	events	01a2b713-cde0-7554-8cf2-b56def25aea6	2026-12-27 10:37:38.164013+00
85	84	46169546796931	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:38.755396+00
105	104	218926821661094	EtcdBackup	frozen	nightly	events	01a2b713-ef5d-72e2-8102-9deadffc1a7a	2026-12-27 10:37:46.757864+00
247	246	790607376167648	EtcdCluster	frozen	orders	events	01a2b714-e5cf-71d0-b506-2cd656caea5a	2026-12-27 10:38:49.850005+00
110	109	456909304945150	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:47.008345+00
111	110	649043591496448	EtcdBackup	frozen	nightly	operations	01a2b713-f057-7349-a828-c319ab7ceb62	2026-12-27 10:37:47.008345+00
255	254	759233550351510	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:52.91237+00
114	113	600393615057316	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	resources	\N	2026-12-27 10:37:47.204978+00
271	270	310936500325315	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:00.084032+00
132	131	740479591424877	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:51.019402+00
133	132	735662178059135	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:37:51.019402+00
275	274	381675273228434	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:10.418938+00
141	140	300200132417627	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:04.423431+00
142	141	223121728472303	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:04.423431+00
148	147	496691077920071	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:10.460469+00
282	281	247040142640866	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:12.255319+00
152	151	7628543243670	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:12.849487+00
153	152	136780594344988	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:12.849487+00
296	295	380702290818927	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:20.143864+00
157	156	480449692884185	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:17.971798+00
158	157	603833836733632	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:17.971798+00
297	296	531439852122950	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:20.143864+00
206	205	587191866659535	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:25.650507+00
211	210	315483848805123	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:25.832509+00
212	211	757320868249273	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:25.832509+00
298	297	273888646047518	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:20.605128+00
215	214	182473841401049	EtcdRestore	frozen	failed	events	01a2b714-8877-7776-b748-5f7e3eb7175c	2026-12-27 10:38:25.939249+00
299	298	316651942409882	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:20.605128+00
217	216	143972468785440	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:26.357232+00
235	234	327904345396120	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:30.185632+00
237	236	286628504650093	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:30.414251+00
307	306	649740071964064	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:39:32.586955+00
240	239	372233047249865	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:31.240715+00
308	307	271593157162231	EtcdBackup	frozen	nightly	operations	01a2b715-8ce2-72e7-8944-55413d31db51	2026-12-27 10:39:32.586955+00
241	240	725951615917812	EtcdCluster	frozen	orders	events	01a2b714-9da2-760f-a2d8-efa1f224baa2	2026-12-27 10:38:31.383247+00
245	244	631191087956133	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:32.148104+00
312	311	284794730526225	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:39:32.765221+00
313	312	616922949203380	EtcdBackup	frozen	encrypted	operations	01a2b715-8d9c-7050-89d4-e8888798f608	2026-12-27 10:39:32.765221+00
248	247	457040748819692	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:49.960001+00
75	74	303918374397416	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:35.850023+00
89	87	757821315507886	EtcdBackup	frozen	both	events	01a2b713-d139-71f6-86a6-dc39e687313a	2026-12-27 10:37:39.050941+00
94	93	844710528936040	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:41.524462+00
97	97	971597122552274	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:44.461347+00
98	98	80684698893675	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:44.461347+00
251	250	366624340727525	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:50.395856+00
100	99	114526645708149	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:44.814823+00
104	103	38302529126656	EtcdBackup	frozen	nightly	operations	01a2b713-eebd-7336-a289-17faf35e584f	2026-12-27 10:37:46.608115+00
253	252	700178574572728	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:52.257527+00
256	255	712196513825345	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:53.035095+00
115	114	737332659940575	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:47.294826+00
116	115	445780372285450	EtcdBackup	frozen	nightly	operations	01a2b713-f057-7349-a828-c319ab7ceb62	2026-12-27 10:37:47.294826+00
261	260	244033659839862	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:57.164472+00
136	135	627308174162617	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:01.703559+00
137	136	694854386887234	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:01.703559+00
264	263	428659660458521	EtcdCluster	frozen	orders	events	01a2b715-087c-72b7-a76a-fa647acbf0f9	2026-12-27 10:38:58.738388+00
145	144	751179069433900	EtcdCluster	frozen	orders	events	01a2b714-47ad-77f5-bfb8-47461d5e12b1	2026-12-27 10:38:09.349415+00
149	148	189980879546132	EtcdCluster	frozen	orders	events	01a2b714-536e-77b2-a362-15c73598b800	2026-12-27 10:38:12.359449+00
272	271	687619839016572	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:00.351681+00
169	168	57270065318585	EtcdCluster	frozen	copy	events	01a2b714-6c73-717d-9479-17983658752a	2026-12-27 10:38:18.760791+00
189	188	335695839413426	EtcdCluster	frozen	copy	events	01a2b714-822f-71bd-b4cd-e63fcc1fc06a	2026-12-27 10:38:24.313043+00
278	277	258620463362520	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:10.974102+00
203	202	977121668411882	EtcdRestore	frozen	new	events	01a2b714-8590-7049-9f88-5c5ce027c1d1	2026-12-27 10:38:25.221971+00
280	279	733688848863371	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:11.573517+00
207	206	497767636360575	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:25.717389+00
208	207	934718097291041	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:25.717389+00
284	283	915734799925445	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:12.634536+00
213	212	660377900587437	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:25.925658+00
214	213	828466433897224	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:25.925658+00
223	222	523365564605147	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:26.785322+00
291	290	629548946900410	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:15.81469+00
243	242	142077633472904	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:31.724898+00
293	292	630841506127192	EtcdRestore	frozen	replace	events	01a2b715-4bc7-7340-a43f-d0e82499836d	2026-12-27 10:39:15.933049+00
309	308	172147769574707	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:39:32.686931+00
310	309	586440647739193	EtcdBackup	frozen	nightly	operations	01a2b715-8d4a-73a7-8245-ba0adb580f93	2026-12-27 10:39:32.686931+00
311	310	920687735509310	EtcdBackup	frozen	nightly	operations	01a2b715-8ce2-72e7-8944-55413d31db51	2026-12-27 10:39:32.686931+00
74	73	113569134327988	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:37:35.850023+00
78	77	777540222354725	EtcdBackup	frozen	encrypted	events	01a2b713-ca10-75ac-8fcf-eeb37970e56a	2026-12-27 10:37:37.187959+00
79	78	288619695565805	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:37:37.2034+00
99	96	582815951396382	EtcdBackup	frozen	both	events	01a2b713-e688-77ca-b546-6d72cfaf898d	2026-12-27 10:37:44.475148+00
249	248	999994440870161	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:50.116047+00
82	81	76398594737975	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:37:38.169355+00
83	82	493758445378635	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:38.169355+00
84	83	709962609087200	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:38.598342+00
102	101	719735693346131	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:46.560062+00
103	102	320464645737076	EtcdBackup	frozen	nightly	operations	01a2b713-eebd-7336-a289-17faf35e584f	2026-12-27 10:37:46.560062+00
257	256	14257805432142	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:53.25293+00
106	105	738642159183610	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:46.745649+00
107	106	960451695398265	EtcdBackup	frozen	nightly	operations	01a2b713-eebd-7336-a289-17faf35e584f	2026-12-27 10:37:46.745649+00
259	258	733480055174254	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:56.647151+00
125	124	339605459618397	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:50.192485+00
126	125	969731527359767	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:37:50.192485+00
263	262	882735713194357	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:57.495193+00
164	163	164889501348729	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:18.237557+00
165	164	489680435731151	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:18.237557+00
268	267	777874475692165	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:59.227418+00
167	166	204410524069619	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:18.352011+00
168	167	542739185236330	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:18.352011+00
270	269	797212148791860	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:59.472998+00
173	172	507861095345101	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:19.366143+00
283	282	827886286386860	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:12.347987+00
180	179	54912246500974	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:21.764599+00
181	180	369846328754594	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:21.764599+00
285	284	797728234765470	EtcdCluster	frozen	orders	events	01a2b715-48c6-774c-9c53-3b4559e390f1	2026-12-27 10:39:15.16126+00
186	185	264485256810438	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:22.895041+00
193	192	117772026523642	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:24.728306+00
289	288	53576654598653	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:15.661714+00
196	195	876444822052640	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:25.030992+00
197	196	570396332722157	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:25.030992+00
200	199	39967692948096	EtcdCluster	frozen	copy	events	01a2b714-852e-720f-afdc-8da7dc0519e8	2026-12-27 10:38:25.096268+00
301	300	531834819730000	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:21.038559+00
302	301	459556349270846	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:21.038559+00
201	200	136193204316844	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:25.177127+00
202	201	902654010068867	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:25.177127+00
220	219	76352230244852	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:26.597898+00
227	226	58029235914352	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:28.64963+00
305	304	401510831099173	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:23.771391+00
232	231	517499255486489	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:29.04292+00
306	305	908439890658409	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:23.771391+00
101	100	575535389578082	ClusterBinding		no-secret	resources	\N	2026-12-27 10:37:46.070905+00
76	75	482005056486916	EtcdBackup	frozen	encrypted	resources	\N	2026-12-27 10:37:36.149852+00
77	76	261179401928103	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:36.149852+00
250	249	849001395279168	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:50.302197+00
108	107	593725660834755	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:46.968101+00
109	108	739575117776587	EtcdBackup	frozen	nightly	operations	01a2b713-f057-7349-a828-c319ab7ceb62	2026-12-27 10:37:46.968101+00
252	251	835021488536255	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:52.153407+00
117	116	144476243773961	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	resources	\N	2026-12-27 10:37:47.57997+00
258	257	560468124151883	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:53.54158+00
127	126	590540810917130	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:50.308058+00
128	127	521554950342152	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:37:50.308058+00
260	259	92844423946709	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:56.838385+00
143	142	555280403972116	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:04.691254+00
144	143	384857755956674	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:04.691254+00
160	159	339439657670491	EtcdRestore	frozen	new	events	01a2b714-69e3-77ae-9d92-7de1a8076fe0	2026-12-27 10:38:18.108013+00
266	265	171902330434669	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:59.032038+00
183	182	116715847806905	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:22.685777+00
274	273	382619622146714	EtcdCluster	frozen	orders	events	01a2b715-3609-7736-bf10-c93e55b577e2	2026-12-27 10:39:10.3554+00
184	183	393328236714052	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:22.835641+00
185	184	942866922998079	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:22.835641+00
277	276	714619047862270	EtcdCluster	frozen	orders	events	01a2b715-3828-75f0-a571-bd196e064575	2026-12-27 10:39:10.920214+00
191	190	625464545766047	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:24.578441+00
192	191	732069042558039	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:24.578441+00
287	286	482997165055402	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:15.289521+00
195	194	827760266548127	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:24.845512+00
209	208	18391799474731	EtcdRestore	frozen	failed	events	01a2b714-87aa-773d-a18f-5b1fc1d6af99	2026-12-27 10:38:25.727653+00
226	225	315834191790902	EtcdCluster	frozen	never	events	01a2b714-92ab-7605-9499-02e3c86c13e5	2026-12-27 10:38:28.556033+00
231	230	588716756909453	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:28.887009+00
233	232	811455057477582	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:29.171463+00
80	79	977303802379667	EtcdBackup	frozen	encrypted	operations	01a2b713-c45c-715c-a315-e6344400c0c9	2026-12-27 10:37:37.2034+00
112	111	783845159485332	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	resources	\N	2026-12-27 10:37:47.132837+00
87	86	233830844279885	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:38.830117+00
254	253	659243779211068	EtcdCluster	frozen	orders	events	01a2b714-f16f-719b-8ad5-e3ba7bcf2b15	2026-12-27 10:38:52.830504+00
113	112	682709543799366	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	events	01a2b713-f128-7143-aabc-071dd02e43c6	2026-12-27 10:37:47.210347+00
120	119	273942644409664	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	resources	\N	2026-12-27 10:37:49.233728+00
265	264	414147035845867	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:58.860584+00
122	121	460634494509391	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:49.435148+00
123	122	769488787633163	EtcdBackup	frozen	nightly	operations	01a2b713-f057-7349-a828-c319ab7ceb62	2026-12-27 10:37:49.435148+00
269	268	449089048530631	EtcdCluster	frozen	orders	events	01a2b715-0a83-76fc-aa74-ebe67b1c2f36	2026-12-27 10:38:59.264481+00
124	123	412454420415538	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:49.596285+00
154	153	360000221537019	EtcdCluster	frozen	orders	events	01a2b714-5639-73c9-b811-0b1c1ed84bd8	2026-12-27 10:38:13.07547+00
273	272	826680794139912	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:00.80224+00
159	158	977742985903129	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:18.017321+00
166	165	157856538223054	EtcdRestore	frozen	new	events	01a2b714-6ad6-7028-8d30-c4ae8f124bb3	2026-12-27 10:38:18.359556+00
279	278	253918339079388	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:11.072064+00
171	170	218142438520992	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:19.160233+00
172	171	155110688593471	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:19.160233+00
281	280	9935328203279	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:12.129471+00
199	198	238254692115457	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:25.068023+00
288	287	785212966883858	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:15.613855+00
294	293	579073398363116	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:20.073602+00
221	220	627864018359144	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:26.671953+00
222	221	686590557482822	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:26.671953+00
230	229	659207900679758	EtcdRestore	frozen	failed	events	01a2b714-93bf-7112-b8ef-3a26efd10004	2026-12-27 10:38:28.84963+00
236	235	627277783299752	EtcdRestore	frozen	replace	events	01a2b714-99d2-713e-b5db-faffcebe3bb3	2026-12-27 10:38:30.440395+00
242	241	458243625329923	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:31.472156+00
86	85	504589351948789	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:38.755396+00
262	261	523768772239420	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:57.330727+00
118	117	636860009783467	EtcdBackup	frozen	nightly	resources	\N	2026-12-27 10:37:47.667319+00
88	88	154244412232933	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:39.032235+00
90	89	957025223682808	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:39.032235+00
119	118	593348691592056	EtcdBackup	frozen	nightly	operations	01a2b713-f057-7349-a828-c319ab7ceb62	2026-12-27 10:37:47.667319+00
91	90	386093724576350	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:39.639211+00
92	91	407108880612663	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:39.639211+00
121	120	94937414333547	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	events	01a2b713-f922-7358-89d5-5be83028374f	2026-12-27 10:37:49.246087+00
93	92	979986649620701	EtcdBackup	frozen	both	resources	\N	2026-12-27 10:37:41.199545+00
267	266	834701858007717	EtcdCluster	frozen	orders	events	01a2b715-0a3f-707d-a1b4-b128e30b23b6	2026-12-27 10:38:59.148976+00
130	129	445871924897618	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:37:50.652991+00
131	130	587723924720955	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:37:50.652991+00
276	275	462054577353590	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:10.561405+00
134	133	686261262184960	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:01.164967+00
135	134	792290046225405	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:01.164967+00
286	285	721725952734682	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:15.239877+00
139	138	888678313285928	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:04.043654+00
140	139	125512806110555	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:04.043654+00
290	289	742557382148883	EtcdCluster	frozen	orders	events	01a2b715-4b4a-74e3-869b-7c02036e4456	2026-12-27 10:39:15.827138+00
146	145	400505511793811	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:09.794123+00
147	146	152724972762368	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:09.794123+00
292	291	69054167663366	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:39:15.918555+00
150	149	239757128344655	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:12.394253+00
151	150	113977456814282	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:12.394253+00
303	302	540438666055226	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:39:21.308274+00
155	154	870127017001237	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:13.084667+00
156	155	269570303781378	EtcdCluster	frozen	orders	operations	01a2b713-fcef-76de-b38b-8a6d0a94f91d	2026-12-27 10:38:13.084667+00
304	303	321653585294786	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:21.308274+00
163	162	284602523478991	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:18.211728+00
170	169	995130829203975	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:18.887088+00
177	176	138481748020803	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:20.65788+00
178	177	323032121485586	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:20.65788+00
182	181	457672780461108	EtcdCluster	frozen	copy	events	01a2b714-7b30-7612-a364-51d2c845c2ec	2026-12-27 10:38:22.566364+00
190	189	63757594839800	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:24.362133+00
194	193	117326968169467	EtcdCluster	frozen	copy	events	01a2b714-83b9-758b-a1fd-224080cbfa65	2026-12-27 10:38:24.790576+00
198	197	491239260510991	EtcdCluster	frozen	copy	events	01a2b714-8510-77da-9dee-d86aa4528728	2026-12-27 10:38:25.065224+00
204	203	479739527766335	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:25.589634+00
205	204	234713489832749	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:25.589634+00
210	209	595683794736283	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:25.808724+00
218	217	231323782839647	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:26.495589+00
219	218	656570710124461	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:26.495589+00
228	227	504985707480946	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:28.80253+00
229	228	497287995149817	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:28.80253+00
234	233	252111364433079	EtcdCluster	frozen	never	resources	\N	2026-12-27 10:38:29.588826+00
239	238	631551135318182	EtcdRestore	frozen	replace	events	01a2b714-9ade-7549-af0d-309ad7734149	2026-12-27 10:38:30.72373+00
244	243	122264140660588	EtcdCluster	frozen	orders	resources	\N	2026-12-27 10:38:31.927665+00
95	94	977405935682260	EtcdBackup	frozen	both	operations	01a2b713-d038-758d-9085-6b1885d6d22d	2026-12-27 10:37:41.524462+00
129	128	515973212246375	EtcdCluster	frozen	orders	events	01a2b713-fe31-7183-9954-3a8cf31271de	2026-12-27 10:37:50.545805+00
295	294	296381419097699	EtcdCluster	frozen	orders	operations	01a2b715-5c07-7597-b4bb-2046ca86b9d2	2026-12-27 10:39:20.073602+00
138	137	174998155267998	EtcdCluster	frozen	orders	events	01a2b714-32d2-73cf-9cf4-074638e55b95	2026-12-27 10:38:04.004353+00
300	299	736385197209531	EtcdCluster	frozen	orders	events	01a2b715-5f05-7444-b51b-40a06604d64a	2026-12-27 10:39:20.920163+00
161	160	954866744476082	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:18.125158+00
162	161	61532758581800	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:18.125158+00
174	173	725187193371112	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:19.478564+00
175	174	548409771198833	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:19.478564+00
176	175	765034920665700	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:20.590716+00
179	178	400794980403913	EtcdCluster	frozen	copy	resources	\N	2026-12-27 10:38:21.598594+00
187	186	228698499742088	EtcdRestore	frozen	new	resources	\N	2026-12-27 10:38:22.981242+00
188	187	635126234783912	EtcdRestore	frozen	new	operations	01a2b714-6973-75c3-99fd-ce8bda76243b	2026-12-27 10:38:22.981242+00
216	215	207495962935679	EtcdCluster	frozen	never	events	01a2b714-89cd-74c7-bd62-d1c6b2705bcf	2026-12-27 10:38:26.319745+00
224	223	72908759803637	EtcdRestore	frozen	failed	resources	\N	2026-12-27 10:38:26.911784+00
225	224	745184831244499	EtcdRestore	frozen	failed	operations	01a2b714-8733-7454-97f7-28c43749f0b9	2026-12-27 10:38:26.911784+00
238	237	463662132103761	EtcdRestore	frozen	replace	resources	\N	2026-12-27 10:38:30.678495+00
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.events (id, kind, namespace, name, type, reason, message, created_at) FROM stdin;
01a2b713-774b-77d9-a7b6-b6801e9fac77	ClusterBinding		edge	Normal	ValidationPassed	the cluster is bound	2026-12-27 10:37:15+00
01a2b713-7793-7652-93e8-61845d0f347f	ClusterBinding		edge	Normal	ConnectivityPassed	the cluster answers, and accepts the credential	2026-12-27 10:37:16+00
01a2b713-77aa-73a2-b4a6-abe3a4432a43	ClusterBinding		edge	Normal	Syncing	the nodes are being mirrored	2026-12-27 10:37:16+00
01a2b713-79ab-7277-922a-2481a884142b	ClusterBinding		edge	Normal	Mirrored	every selected node is mirrored	2026-12-27 10:37:16+00
01a2b713-7a23-755e-b594-1be1c8bded4e	ClusterBinding		no-secret	Warning	SecretNotFound	kubeconfig secret tapestry-system/missing not found	2026-12-27 10:37:16+00
01a2b713-7a9c-725a-9a05-e0ad21d4876d	ClusterBinding		no-secret	Warning	NotConnected	the mirror is stopped, and nothing is removed from it, until the cluster answers	2026-12-27 10:37:16+00
01a2b713-817c-72c0-9834-09e876c60dd1	EtcdCluster	frozen	cache	Normal	Creating	starting 1 member(s) of etcd 3.5.30	2026-12-27 10:37:18+00
01a2b713-8324-7092-a630-68848f70a9bf	EtcdCluster	frozen	orders	Normal	Creating	starting 1 member(s) of etcd 3.5.30	2026-12-27 10:37:19+00
01a2b713-90a0-7128-9cb1-73153b9b3f30	EtcdCluster	frozen	orders	Normal	Formed	the cluster has formed, with the ID 17855cedf4833df2	2026-12-27 10:37:22+00
01a2b713-90a7-72a5-babc-98edb20bc6e5	EtcdCluster	frozen	cache	Normal	Formed	the cluster has formed, with the ID 187cea40cfd50cad	2026-12-27 10:37:22+00
01a2b713-910b-73e1-85b3-081964083f09	EtcdCluster	frozen	cache	Normal	QuorumHeld	the cluster has quorum	2026-12-27 10:37:22+00
01a2b713-910d-7305-afd4-20c589328a45	EtcdCluster	frozen	orders	Normal	QuorumHeld	the cluster has quorum	2026-12-27 10:37:22+00
01a2b713-922f-709b-b8e7-155e41786c26	EtcdCluster	frozen	cache	Normal	Healthy	1 of 1 members serve	2026-12-27 10:37:22+00
01a2b713-9381-75b7-8291-68afbb12dac2	EtcdCluster	frozen	orders	Normal	Healthy	1 of 1 members serve	2026-12-27 10:37:23+00
01a2b713-adc5-7279-984d-00aacc176797	EtcdBackup	frozen	plain	Normal	Starting	the backup is starting	2026-12-27 10:37:29+00
01a2b713-b64a-74f4-911e-a67b5ee5f5f4	EtcdBackup	frozen	plain	Normal	Completed	the backup is stored at s3://backups/frozen/orders/plain-98c21fd771.db	2026-12-27 10:37:32+00
01a2b713-b99f-715b-9c5a-2e3fbfcff33a	EtcdBackup	frozen	compressed	Normal	Starting	the backup is starting	2026-12-27 10:37:32+00
01a2b713-c2c5-7542-8997-5ed3ab38ef74	EtcdBackup	frozen	compressed	Normal	Completed	the backup is stored at s3://backups/frozen/orders/compressed-d9a4886632.db.zst	2026-12-27 10:37:35+00
01a2b713-c4cc-709d-8d5d-34b625365220	EtcdBackup	frozen	encrypted	Normal	Starting	the backup is starting	2026-12-27 10:37:35+00
01a2b713-ca10-75ac-8fcf-eeb37970e56a	EtcdBackup	frozen	encrypted	Normal	Uploading	streaming the snapshot to the store	2026-12-27 10:37:37+00
01a2b713-cde0-7554-8cf2-b56def25aea6	EtcdBackup	frozen	encrypted	Normal	Completed	the backup is stored at s3://backups/frozen/orders/encrypted-a6c3eef89f.db.age	2026-12-27 10:37:38+00
01a2b713-d139-71f6-86a6-dc39e687313a	EtcdBackup	frozen	both	Normal	Starting	the backup is starting	2026-12-27 10:37:39+00
01a2b713-e668-74ff-af57-b66ca3d5068e	EtcdBackup	frozen	both	Normal	Completed	the backup is stored at s3://backups/frozen/orders/both-b0fdd06ca3.db.zst.age	2026-12-27 10:37:44+00
01a2b713-e688-77ca-b546-6d72cfaf898d	EtcdBackup	frozen	both	Normal	Restorable	the stored object was fetched and restored	2026-12-27 10:37:44+00
01a2b713-ef5d-72e2-8102-9deadffc1a7a	EtcdBackup	frozen	nightly	Normal	Scheduled	the schedule is in force	2026-12-27 10:37:46+00
01a2b713-f128-7143-aabc-071dd02e43c6	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	Normal	Starting	the backup is starting	2026-12-27 10:37:47+00
01a2b713-f922-7358-89d5-5be83028374f	EtcdBackup	frozen	nightly-run-f56a7108-9fb6	Normal	Completed	the backup is stored at s3://backups/frozen/orders/nightly-run-f56a7108-9fb6-560579bdc3.db.zst	2026-12-27 10:37:49+00
01a2b713-fe31-7183-9954-3a8cf31271de	EtcdCluster	frozen	orders	Normal	AddingMember	adding member orders-78d85e5ed3-1 as a learner	2026-12-27 10:37:50+00
01a2b714-32d2-73cf-9cf4-074638e55b95	EtcdCluster	frozen	orders	Normal	PromotingMember	promoting member orders-78d85e5ed3-1, which has caught up	2026-12-27 10:38:03+00
01a2b714-47ad-77f5-bfb8-47461d5e12b1	EtcdCluster	frozen	orders	Normal	AddingMember	adding member orders-78d85e5ed3-2 as a learner	2026-12-27 10:38:09+00
01a2b714-536e-77b2-a362-15c73598b800	EtcdCluster	frozen	orders	Normal	PromotingMember	promoting member orders-78d85e5ed3-2, which has caught up	2026-12-27 10:38:12+00
01a2b714-5639-73c9-b811-0b1c1ed84bd8	EtcdCluster	frozen	orders	Normal	Healthy	3 of 3 members serve	2026-12-27 10:38:13+00
01a2b714-69e3-77ae-9d92-7de1a8076fe0	EtcdRestore	frozen	new	Normal	Starting	the restore is starting	2026-12-27 10:38:18+00
01a2b714-6ad6-7028-8d30-c4ae8f124bb3	EtcdRestore	frozen	new	Normal	Restoring	waiting for the cluster	2026-12-27 10:38:18+00
01a2b714-6c73-717d-9479-17983658752a	EtcdCluster	frozen	copy	Normal	RestoreStarted	building a new member from the snapshot	2026-12-27 10:38:18+00
01a2b714-7b30-7612-a364-51d2c845c2ec	EtcdCluster	frozen	copy	Normal	Restoring	the snapshot is sound; starting a member on it	2026-12-27 10:38:22+00
01a2b714-822f-71bd-b4cd-e63fcc1fc06a	EtcdCluster	frozen	copy	Normal	Restoring	the restored member serves; switching to it	2026-12-27 10:38:24+00
01a2b714-83b9-758b-a1fd-224080cbfa65	EtcdCluster	frozen	copy	Normal	Restored	clients now reach the restored data	2026-12-27 10:38:24+00
01a2b714-8510-77da-9dee-d86aa4528728	EtcdCluster	frozen	copy	Normal	Healthy	1 of 1 members serve	2026-12-27 10:38:25+00
01a2b714-852e-720f-afdc-8da7dc0519e8	EtcdCluster	frozen	copy	Normal	QuorumHeld	the cluster has quorum	2026-12-27 10:38:25+00
01a2b714-8590-7049-9f88-5c5ce027c1d1	EtcdRestore	frozen	new	Normal	Completed	the cluster copy serves the restored data	2026-12-27 10:38:25+00
01a2b714-87aa-773d-a18f-5b1fc1d6af99	EtcdRestore	frozen	failed	Normal	Starting	the restore is starting	2026-12-27 10:38:25+00
01a2b714-8877-7776-b748-5f7e3eb7175c	EtcdRestore	frozen	failed	Normal	Restoring	waiting for the cluster	2026-12-27 10:38:25+00
01a2b714-89cd-74c7-bd62-d1c6b2705bcf	EtcdCluster	frozen	never	Normal	RestoreStarted	building a new member from the snapshot	2026-12-27 10:38:26+00
01a2b714-92ab-7605-9499-02e3c86c13e5	EtcdCluster	frozen	never	Normal	RestoreFailed	the restore ended, and the cluster's data is as it was: s3://backups/missing.db: the object does not exist	2026-12-27 10:38:28+00
01a2b714-93bf-7112-b8ef-3a26efd10004	EtcdRestore	frozen	failed	Warning	RestoreFailed	s3://backups/missing.db: the object does not exist	2026-12-27 10:38:28+00
01a2b714-99d2-713e-b5db-faffcebe3bb3	EtcdRestore	frozen	replace	Normal	Starting	the restore is starting	2026-12-27 10:38:30+00
01a2b714-9ade-7549-af0d-309ad7734149	EtcdRestore	frozen	replace	Normal	Restoring	waiting for the cluster	2026-12-27 10:38:30+00
01a2b714-9da2-760f-a2d8-efa1f224baa2	EtcdCluster	frozen	orders	Normal	RestoreStarted	building a new member from the snapshot	2026-12-27 10:38:31+00
01a2b714-e5cf-71d0-b506-2cd656caea5a	EtcdCluster	frozen	orders	Normal	Restoring	the snapshot is sound; starting a member on it	2026-12-27 10:38:49+00
01a2b714-f16f-719b-8ad5-e3ba7bcf2b15	EtcdCluster	frozen	orders	Normal	Restoring	the restored member serves; switching to it	2026-12-27 10:38:52+00
01a2b715-087c-72b7-a76a-fa647acbf0f9	EtcdCluster	frozen	orders	Normal	Restored	clients now reach the restored data	2026-12-27 10:38:58+00
01a2b715-0a3f-707d-a1b4-b128e30b23b6	EtcdCluster	frozen	orders	Normal	AddingMember	adding member orders-78d85e5ed3-4 as a learner	2026-12-27 10:38:59+00
01a2b715-0a83-76fc-aa74-ebe67b1c2f36	EtcdCluster	frozen	orders	Normal	QuorumHeld	the cluster has quorum	2026-12-27 10:38:59+00
01a2b715-3609-7736-bf10-c93e55b577e2	EtcdCluster	frozen	orders	Normal	PromotingMember	promoting member orders-78d85e5ed3-4, which has caught up	2026-12-27 10:39:10+00
01a2b715-3828-75f0-a571-bd196e064575	EtcdCluster	frozen	orders	Normal	AddingMember	adding member orders-78d85e5ed3-5 as a learner	2026-12-27 10:39:10+00
01a2b715-48c6-774c-9c53-3b4559e390f1	EtcdCluster	frozen	orders	Normal	PromotingMember	promoting member orders-78d85e5ed3-5, which has caught up	2026-12-27 10:39:15+00
01a2b715-4b4a-74e3-869b-7c02036e4456	EtcdCluster	frozen	orders	Normal	Healthy	3 of 3 members serve	2026-12-27 10:39:15+00
01a2b715-4bc7-7340-a43f-d0e82499836d	EtcdRestore	frozen	replace	Normal	Completed	the cluster orders serves the restored data	2026-12-27 10:39:15+00
01a2b715-5f05-7444-b51b-40a06604d64a	EtcdCluster	frozen	orders	Normal	RestartingMember	restarting member orders-78d85e5ed3-4 with etcd 3.5.30	2026-12-27 10:39:20+00
\.


--
-- Data for Name: idempotency_keys; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.idempotency_keys (actor, key, request_digest, answer, created_at) FROM stdin;
fixture	frozen/suspend-nightly	712b52d5afaa2ca1d21d438cc0cfd864498a0282238cbe029118b56b3f9ae754	{"id": "01a2b715-8d4a-73a7-8245-ba0adb580f93", "verb": "update", "actor": "fixture", "state": "Pending", "target": {"kind": "EtcdBackup", "name": "nightly", "namespace": "frozen"}, "message": "recorded, and waiting to be applied to Kubernetes", "progress": null, "createdAt": "2026-12-27T10:39:32.682889Z", "updatedAt": "2026-12-27T10:39:32.682889Z", "finishedAt": null}	2026-12-27 10:39:32.686931+00
\.


--
-- Data for Name: operations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.operations (id, kind, namespace, name, resource_id, generation, verb, action, token, actor, state, message, progress, created_at, updated_at, finished_at) FROM stdin;
01a2b713-7603-75cf-8eeb-3895e101397e	ClusterBinding		edge	3405d62e-b40d-45b5-a838-ccaf02f41105	1	create	\N	\N	fixture	Succeeded	the cluster is bound	\N	2026-12-27 10:37:15.651914+00	2026-12-27 10:37:15.985301+00	2026-12-27 10:37:15.985301+00
01a2b713-7bcd-719d-80ef-dc58c11ee3c0	Secret	frozen	s3	506bffdb-a4aa-447d-a417-99733905ad12	1	create	\N	\N	fixture	Succeeded	the Secret is written	\N	2026-12-27 10:37:17.133428+00	2026-12-27 10:37:17.26325+00	2026-12-27 10:37:17.26325+00
01a2b713-7d7f-71b4-83cb-59ed2dadc691	Secret	frozen	age	e281d6fe-701e-42bd-9b3c-fe4706e3bba4	1	create	\N	\N	fixture	Succeeded	the Secret is written	\N	2026-12-27 10:37:17.567089+00	2026-12-27 10:37:17.602825+00	2026-12-27 10:37:17.602825+00
01a2b713-f057-7349-a828-c319ab7ceb62	EtcdBackup	frozen	nightly	6aa398c7-bc75-4e00-a49a-f3b19bd261da	2	run	run	92f61b3b-10fa-4f0f-a763-a199915aa8f7	fixture	Succeeded	run has finished	\N	2026-12-27 10:37:46.967586+00	2026-12-27 10:37:49.435148+00	2026-12-27 10:37:49.435148+00
01a2b713-7f69-758f-983b-5c0edb41e326	EtcdCluster	frozen	orders	a5323276-01ae-41dc-a062-f528aad7ebf8	1	create	\N	\N	fixture	Succeeded	1 of 1 members serve	\N	2026-12-27 10:37:18.057587+00	2026-12-27 10:37:23.219155+00	2026-12-27 10:37:23.219155+00
01a2b715-5c07-7597-b4bb-2046ca86b9d2	EtcdCluster	frozen	orders	a5323276-01ae-41dc-a062-f528aad7ebf8	3	rotate-ca	rotate-ca	5c94c797-de88-4387-a5fc-f8182c1cd6c1	fixture	Running	member orders-78d85e5ed3-4: it has no pod; if that lasts, `kubectl describe statefulset orders-78d85e5ed3-4` says what refuses it	{"done": 2, "unit": "members", "total": 3}	2026-12-27 10:39:20.071388+00	2026-12-27 10:39:23.771391+00	\N
01a2b713-ad63-737a-ac31-446f64c2d9ec	EtcdBackup	frozen	plain	02e00ca8-05ad-4b76-9e72-f9bcf702d04a	1	create	\N	\N	fixture	Succeeded	the backup is stored at s3://backups/frozen/orders/plain-98c21fd771.db	\N	2026-12-27 10:37:29.827445+00	2026-12-27 10:37:32.118748+00	2026-12-27 10:37:32.118748+00
01a2b715-8d4a-73a7-8245-ba0adb580f93	EtcdBackup	frozen	nightly	6aa398c7-bc75-4e00-a49a-f3b19bd261da	4	update	\N	\N	fixture	Pending	recorded, and waiting to be applied to Kubernetes	\N	2026-12-27 10:39:32.682889+00	2026-12-27 10:39:32.682889+00	\N
01a2b715-8ce2-72e7-8944-55413d31db51	EtcdBackup	frozen	nightly	6aa398c7-bc75-4e00-a49a-f3b19bd261da	3	update	\N	\N	fixture	Superseded	a later request took its place: operation 01a2b715-8d4a-73a7-8245-ba0adb580f93	\N	2026-12-27 10:39:32.578957+00	2026-12-27 10:39:32.682889+00	2026-12-27 10:39:32.682889+00
01a2b715-8d9c-7050-89d4-e8888798f608	EtcdBackup	frozen	encrypted	6ca6b60c-0038-4784-a25a-e65b3f511a9c	2	delete	\N	\N	fixture	Pending	recorded, and waiting to be applied to Kubernetes	\N	2026-12-27 10:39:32.764741+00	2026-12-27 10:39:32.764741+00	\N
01a2b714-6973-75c3-99fd-ce8bda76243b	EtcdRestore	frozen	new	61c8879b-7dc4-4519-a807-1930a5ac4706	1	create	\N	\N	fixture	Succeeded	the cluster copy serves the restored data	\N	2026-12-27 10:38:17.971077+00	2026-12-27 10:38:25.177127+00	2026-12-27 10:38:25.177127+00
01a2b713-c45c-715c-a315-e6344400c0c9	EtcdBackup	frozen	encrypted	6ca6b60c-0038-4784-a25a-e65b3f511a9c	1	create	\N	\N	fixture	Succeeded	the backup is stored at s3://backups/frozen/orders/encrypted-a6c3eef89f.db.age	\N	2026-12-27 10:37:35.708587+00	2026-12-27 10:37:38.169355+00	2026-12-27 10:37:38.169355+00
01a2b713-d038-758d-9085-6b1885d6d22d	EtcdBackup	frozen	both	6d1ef5a2-3bae-4f48-8627-46a1395c759d	1	create	\N	\N	fixture	Succeeded	the backup is stored at s3://backups/frozen/orders/both-b0fdd06ca3.db.zst.age	\N	2026-12-27 10:37:38.744761+00	2026-12-27 10:37:44.461347+00	2026-12-27 10:37:44.461347+00
01a2b713-fcef-76de-b38b-8a6d0a94f91d	EtcdCluster	frozen	orders	a5323276-01ae-41dc-a062-f528aad7ebf8	2	update	\N	\N	fixture	Succeeded	3 of 3 members serve	\N	2026-12-27 10:37:50.191588+00	2026-12-27 10:38:13.084667+00	2026-12-27 10:38:13.084667+00
01a2b713-eebd-7336-a289-17faf35e584f	EtcdBackup	frozen	nightly	6aa398c7-bc75-4e00-a49a-f3b19bd261da	1	create	\N	\N	fixture	Succeeded	the schedule is in force	\N	2026-12-27 10:37:46.55791+00	2026-12-27 10:37:46.745649+00	2026-12-27 10:37:46.745649+00
01a2b714-8733-7454-97f7-28c43749f0b9	EtcdRestore	frozen	failed	7bc2aa3e-8867-40cf-97c6-f9d5ea5331b2	1	create	\N	\N	fixture	Failed	s3://backups/missing.db: the object does not exist	\N	2026-12-27 10:38:25.587777+00	2026-12-27 10:38:28.80253+00	2026-12-27 10:38:28.80253+00
\.


--
-- Data for Name: resources; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.resources (kind, namespace, name, id, uid, origin, generation, applied_generation, labels, annotations, spec, requests, credential, status, created_at, deleted_at) FROM stdin;
ClusterBinding		edge	3405d62e-b40d-45b5-a838-ccaf02f41105	414eb2a7-2ac5-44a7-9b89-8e25088cabd0	api	1	1	{}	{}	{"secretRef": {"name": "binding.edge.kubeconfig", "namespace": "tapestry-system"}, "nodeSelector": {"node-type": "worker"}, "mountNamespace": "tapestry", "allowedNamespaces": ["*"]}	{}	\\x38373337623165326606cccfc9bcf654ade30550b312b8ca46c4bb3c00b7a6e4520fd351a804ac9b67b06025ace58f7fe053870eac8d1aeb125487e76c63079c576b6e561c91ada6688b1c2199820f27df91f51c27c6e2fd8d0e5afaedd174037f73ee28123efc46b804d6624424bb704961c0a01f7411351bed18c1bce413020043166f4d5c492f5809a587ecf346b1a61078916ec4e30788339cb5e418406cc1020e2c460c9c641e8a6b872b10e08b205829d8ec4662c3c73e56cf40ea3befdbdb69b7dac24acea47b234085f4d99853ae62b470a1c0b28b5105cf6393444341c85b4bc417e079860786084a7c4e05c3c3d24e66288cc735ed39d9c3816bf65d1e29da66662ada69f5479d3e199b5b64e6b41c50060850e23b6244a5b3dffcf621bb44361a74dfb1913a9a8de96a810f03d595116a217b22c367f7ffef5a3cc3c33243a8a97349c05bb10b541a83ab507e03520f5e6873247f051745fe048d556273a4e1f55e02cf7f87f609b01e268d961426f6dbcb26e103405c86cc6c95ff6501a08718ad2649f3e477fc44269fefa4ad551a7341653f08463e65125962a4772d39bff077cbe5ebcb2275c15887f53fc38f84768eea81fe5eea1b0b390c506a3cd242f04f31b4dce3d30c47383e26ccd755a89c6adab697a829bf138cf4fd1130020b8b2ef4d6a255e5ba81e6c52eb368270ace32ce0d39b02e361fa97756903d72df6991000c2f9aa900d208b68d3e3e4545998bfd70f90247626a0cd2b29df28444eaab4cf26cf2b226b715c14c41eccd384964a4da57201506896c7699467812bff901403dd69d0a9ef4352080c0a21aa4919a81ba13a4a5b6d6b809777266ba1c7bfc2face8b2e352e45f1fb597e2433b1d81c5b6445074fa5c7c439236af695e12fddb922b816ebfba2e820ade48e19dc480440b59a54ac237beb9bef913803f57cb93875e439f45c31b3d45a56ce3f3957a3400ab339802add49c6620f8623deeace4e33f939d50a263d8094ef531afd30ac6dd04cda41c9089c86ca70a3c9b693e7bff9c4791fc119b4f539bc453819f0bfd9ef0b3b98d148602647c5ca67302d1179db372d495fb3e49f9ea1eddef324cad5fd383bb757a8a1bf3ec79715f14a7a09ec400d612c9fd2ae6413ea7b4803c31f0182f6168a8772aa45344d9e671e34d8cf6291ebebacfe357181695ff3eacacf045b1130c92b13de5d228251c91bac23816a2df57d83bd20cced9faac276c56b32852c7d6a504350606324f11b246ec01682152f1e7fd48d346e21803df7be351da64fd032ac3e03412133493ad5f5fe9458726f537c963708c42410a0323fbb23455398c9bd17ccd1224a254065b80a5ec0612b47203db76c8b341e00c573e9cae718d56e59d338a1002d5b34708119c24b55723040edb1acb54a287711a5b4bce2b7f7abe8a520f833993ced01561611ff2ce42eadf6e08ef151f8dcff70cafed06dab1a9cf74cb30812f23585b253f8d84bff279457fc633fe1c512d7d1570a55d05a14f9bd62c811e8460ac0addbbea6826d47dbf56b06626192e01b77216875679858eb9208c36a1c178c1c1d67a592166b203a6667a13e97f15fc34e183bff14e569fab3c76dcb38c1e8421c826c19a7ccceaf6272df35f8d8d2ecc671e35f535bf67e3ba4a9be88feddcd7a0d78f05ad727f04972e7cadf3ce4c2c02c33477f9c9eed60dc88f5bd172a792ae5d8ff842d4a7ba83ca12699b374955a721f131b9c9e8e4261b4ab0ccaf17525dcdaa6cab20b23c5255fb1f3d94ff5733e4972d4cbe45371bbc14eb7200c15589d2b85cd607cfa8b2444bcdc9b959b0f8e2a2f2b3d8f5c614482550e6d7cc2360d051aa6a42860ee42082256c99287d89084a495ae7f519b76d88a4a3e2a2ca37a8225d00e6be0460c9134e191de6fc93dcd6aecddb0dfacd7343b4a478f88bc4dc6716a9a5144bc30cf0a9a050581cc46d4be964fdd0927bdc3d2066336df4a6fe34223302da8528dd5ffafbf6cd9a8d611b33d3a0611c61f7a9d3e2ea4d312a02202ec94e094af3d735a860f5a053b68d6fad6f209063f07705fcdd47b57a24c7ec39789a7ea0ce77453f8b986dc986d91bc0bea2fb10948782b3ae92b3280e41a32ae6dde0f681ccb75649b13fa05c00f998d0da1dc80f2ea59a5e77e8a4043c005d9fa7e19d5e0c4e500523a07f4a7913b16029e951fdfdbc5dab13fa96ce08346e6e04c637832fbb2e29bbc8502f6573c143ac20ed3e70cc4f856e1b1df6d97fa90f7213c249632776d07a6414c2750abcfd46bec1dd6013b40db12beda52b30cf0c231abaef722d8699d7db8fa84d430a5dd9f9934ecd96a3744a4d42b5ebf7a942e0efe311cb09472c939c53e0aed7dd74911935321639c226ce2ce1ac67d41e617601ae7a9ed02c52aa3f045c7aedb9d3cb0086e5fc11a35a4df28598e65b855287d0dba4f54352157344e85674f3be680234b5b64fe538cc0d2c8c954fc0cd24aef1037649539218c8dd0a46a918935844280686dfbd531a534bcbceb9e13eb00631cc25d2e6f82d276f63ef852021d2f9ee15185ca29629a71755d6e653b4aa914ae9ed063c8e3df58b20	{"phase": "Ready", "requests": {}, "clusterID": "223dad42-1ef4-4c6c-b9e0-78ba513668c3", "nodeCount": 3, "clusterUID": "223dad42-1ef4-4c6c-b9e0-78ba513668c3", "conditions": [{"type": "Ready", "reason": "ValidationPassed", "status": "True", "message": "the cluster is bound", "lastTransitionTime": "2026-12-27T10:37:15Z", "observedGeneration": 1}, {"type": "Connected", "reason": "ConnectivityPassed", "status": "True", "message": "the cluster answers, and accepts the credential", "lastTransitionTime": "2026-12-27T10:37:15Z", "observedGeneration": 1}, {"type": "Synced", "reason": "Mirrored", "status": "True", "message": "every selected node is mirrored", "lastTransitionTime": "2026-12-27T10:37:16Z", "observedGeneration": 1}], "lastAttempt": "1/519", "csiNodeCount": 3, "lastSyncTime": "2026-12-27T10:37:15Z", "kubernetesVersion": "v1.34.3", "observedGeneration": 1}	2026-12-27 10:37:15.651914+00	\N
Secret	frozen	s3	506bffdb-a4aa-447d-a417-99733905ad12	7fc78027-0334-4533-b1a9-d93cd77edbb7	api	1	1	{}	{}	["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]	{}	\\x383733376231653228ef41e0940832a095e37132090c8b0df7ac8917cdad4017de3fc191c656734a9799bb3669d79fca4fba5bbd4d43d15aa9b7f204a89923b503ad90baeb4cc5714b60915549db7728012f6a1591dd61a802cbab6365c0f07cbbdf0848aefeddf2f2afd16d	\N	2026-12-27 10:37:17.133428+00	\N
Secret	frozen	age	e281d6fe-701e-42bd-9b3c-fe4706e3bba4	da22e5b5-31b8-4de4-a6e6-c2b0b615bca0	api	1	1	{}	{}	["identity"]	{}	\\x3837333762316532125893b0f4d5d2ba25af98637d4ba53e04365a4d4114f6c0c002fedfd46c152e5cc01faa6f73e340422009dc90866d8d394b66e3087e65cf07c1455ba143abe2826e3cb1cd9630383990a262da4de9e9458028ecd4c258171edc1d2bc7e30dbfb81866ad4ed195079421a403d193dcc11947ff7269	\N	2026-12-27 10:37:17.567089+00	\N
EtcdCluster	frozen	cache	52645fad-2be9-4c4a-a7e5-16ff73c93a44	52645fad-2be9-4c4a-a7e5-16ff73c93a44	kubernetes	1	1	{}	{}	{"pod": {"antiAffinity": "Preferred"}, "size": 1, "paused": false, "healing": {"replaceAfter": "5m"}, "storage": {"size": "10Gi"}, "version": "3.5.30", "security": {"tls": {"autoTLS": true, "enabled": false, "validity": "365d"}}, "compaction": {"mode": "Periodic", "retention": "1h"}, "repository": "quay.io/coreos/etcd", "deletionPolicy": "Delete", "deletionProtection": false}	{}	\N	{"phase": "Running", "alarms": [], "members": [{"id": "ac71a9901e6f4885", "name": "cache-ab991a2418-0", "role": "Leader", "ready": true, "dbSize": 20480, "peerURL": "http://cache-ab991a2418-0-0.cache-ab991a2418.frozen.svc:2380", "podName": "cache-ab991a2418-0-0", "version": "3.5.30", "nodeName": "node-2", "claimName": "cache-ab991a2418-0", "clientURL": "http://cache-ab991a2418-0-0.cache-ab991a2418.frozen.svc:2379", "dbSizeInUse": 16384}], "leaderID": "ac71a9901e6f4885", "requests": {}, "revision": 1, "clusterID": "187cea40cfd50cad", "conditions": [{"type": "Ready", "reason": "Healthy", "status": "True", "message": "1 of 1 members serve", "lastTransitionTime": "2026-12-27T10:37:22Z", "observedGeneration": 1}, {"type": "Available", "reason": "QuorumHeld", "status": "True", "message": "the cluster has quorum", "lastTransitionTime": "2026-12-27T10:37:22Z", "observedGeneration": 1}, {"type": "Progressing", "reason": "Healthy", "status": "False", "message": "1 of 1 members serve", "lastTransitionTime": "2026-12-27T10:37:22Z", "observedGeneration": 1}, {"type": "Degraded", "reason": "NoFault", "status": "False", "message": "no member is down, and there is no alarm", "lastTransitionTime": "2026-12-27T10:37:18Z", "observedGeneration": 1}, {"type": "VersionAdvisory", "reason": "NoKnownFlaw", "status": "False", "message": "the version has no known flaw", "lastTransitionTime": "2026-12-27T10:37:18Z", "observedGeneration": 1}], "quotaBytes": 4294967296, "lastSyncTime": "2026-12-27T10:37:22Z", "restoredFrom": [], "readyReplicas": 1, "retainedClaims": [], "clientEndpoints": ["http://cache-client.frozen.svc:2379"], "externalEndpoints": [], "observedGeneration": 1}	2026-12-27 10:37:17+00	\N
EtcdBackup	frozen	compressed	fa282480-a818-49b6-aa6f-2e246c749176	fa282480-a818-49b6-aa6f-2e246c749176	kubernetes	1	1	{}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": false, "suspend": false, "clusterName": "orders", "compression": true, "storageType": "S3", "deletionPolicy": "Retain"}	{}	\N	{"phase": "Completed", "sha256": "98b22892cc97549aa487e2151d6552c19add722b25261e8bb5dcba97ccfbeba8", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/compressed-d9a4886632.db.zst", "storageType": "S3"}, "requests": {}, "clusterID": "17855cedf4833df2", "startTime": "2026-12-27T10:37:32Z", "backupSize": 772, "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the backup is stored at s3://backups/frozen/orders/compressed-d9a4886632.db.zst", "lastTransitionTime": "2026-12-27T10:37:35Z", "observedGeneration": 1}], "etcdVersion": "3.5.30", "storagePath": "s3://backups/frozen/orders/compressed-d9a4886632.db.zst", "etcdRevision": 12, "upcomingRuns": [], "completionTime": "2026-12-27T10:37:35Z", "observedGeneration": 1}	2026-12-27 10:37:32+00	\N
EtcdBackup	frozen	plain	02e00ca8-05ad-4b76-9e72-f9bcf702d04a	1704c32c-2cae-4bd1-a366-4e80cc00c8bd	api	1	1	{}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": false, "suspend": false, "clusterName": "orders", "compression": false, "storageType": "S3", "deletionPolicy": "Retain"}	{}	\N	{"phase": "Completed", "sha256": "f5b859035a2da5429743658ea045e9af6a5adc701943d740791375aa6f88a407", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/plain-98c21fd771.db", "storageType": "S3"}, "requests": {}, "clusterID": "17855cedf4833df2", "startTime": "2026-12-27T10:37:29Z", "backupSize": 20512, "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the backup is stored at s3://backups/frozen/orders/plain-98c21fd771.db", "lastTransitionTime": "2026-12-27T10:37:32Z", "observedGeneration": 1}], "etcdVersion": "3.5.30", "storagePath": "s3://backups/frozen/orders/plain-98c21fd771.db", "etcdRevision": 12, "upcomingRuns": [], "completionTime": "2026-12-27T10:37:32Z", "observedGeneration": 1}	2026-12-27 10:37:29.827445+00	\N
EtcdBackup	frozen	encrypted	6ca6b60c-0038-4784-a25a-e65b3f511a9c	8bad5cd9-9e8f-46c1-87ab-3a4f00139203	api	2	1	{}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": false, "suspend": false, "encryption": {"recipient": "age104utcna4dqh379y3qklhnjfm9tcqlpw3nadnt65tv3e34xzl6a3sxxj585", "identitySecret": "age"}, "clusterName": "orders", "compression": false, "storageType": "S3", "deletionPolicy": "Retain"}	{}	\N	{"phase": "Completed", "sha256": "87af628c4e98660755bb989946d2137b3b3354e436393147d274a0c280841e22", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/encrypted-a6c3eef89f.db.age", "storageType": "S3"}, "requests": {}, "clusterID": "17855cedf4833df2", "startTime": "2026-12-27T10:37:35Z", "backupSize": 20778, "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the backup is stored at s3://backups/frozen/orders/encrypted-a6c3eef89f.db.age", "lastTransitionTime": "2026-12-27T10:37:38Z", "observedGeneration": 1}], "etcdVersion": "3.5.30", "storagePath": "s3://backups/frozen/orders/encrypted-a6c3eef89f.db.age", "etcdRevision": 12, "upcomingRuns": [], "completionTime": "2026-12-27T10:37:38Z", "observedGeneration": 1}	2026-12-27 10:37:35.708587+00	2026-12-27 10:39:32.764679+00
EtcdBackup	frozen	both	6d1ef5a2-3bae-4f48-8627-46a1395c759d	951d4c62-babf-4fd2-9adc-03f9ddb7e3ad	api	1	1	{}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": true, "suspend": false, "encryption": {"recipient": "age104utcna4dqh379y3qklhnjfm9tcqlpw3nadnt65tv3e34xzl6a3sxxj585", "identitySecret": "age"}, "clusterName": "orders", "compression": true, "storageType": "S3", "deletionPolicy": "Retain"}	{}	\N	{"phase": "Completed", "sha256": "efa6622a33f1926e127fbc40e815e34dabd649f13378978a844a039aad61aafb", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/both-b0fdd06ca3.db.zst.age", "storageType": "S3"}, "requests": {}, "clusterID": "17855cedf4833df2", "startTime": "2026-12-27T10:37:38Z", "backupSize": 1017, "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the backup is stored at s3://backups/frozen/orders/both-b0fdd06ca3.db.zst.age", "lastTransitionTime": "2026-12-27T10:37:44Z", "observedGeneration": 1}, {"type": "Verified", "reason": "Restorable", "status": "True", "message": "the stored object was fetched and restored", "lastTransitionTime": "2026-12-27T10:37:44Z", "observedGeneration": 1}], "etcdVersion": "3.5.30", "storagePath": "s3://backups/frozen/orders/both-b0fdd06ca3.db.zst.age", "etcdRevision": 12, "upcomingRuns": [], "completionTime": "2026-12-27T10:37:44Z", "observedGeneration": 1}	2026-12-27 10:37:38.744761+00	\N
EtcdBackup	frozen	nightly-run-f56a7108-9fb6	cc007d49-d806-5dab-9f87-962b70a1ba81	b9b3c63b-186c-4ade-ad57-57fbacd86d3f	api	1	1	{"tapestry.io/schedule": "nightly", "tapestry.io/schedule-id": "4e6dd0379e"}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": false, "suspend": false, "clusterName": "orders", "compression": true, "storageType": "S3", "deletionPolicy": "Retain"}	{}	\N	{"phase": "Completed", "sha256": "05822d33e487b2a092dc24feaf4c2642c05b6dfeedc759bed0ad8c8c6ae20e97", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/nightly-run-f56a7108-9fb6-560579bdc3.db.zst", "storageType": "S3"}, "requests": {}, "clusterID": "17855cedf4833df2", "startTime": "2026-12-27T10:37:47Z", "backupSize": 775, "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the backup is stored at s3://backups/frozen/orders/nightly-run-f56a7108-9fb6-560579bdc3.db.zst", "lastTransitionTime": "2026-12-27T10:37:49Z", "observedGeneration": 1}], "etcdVersion": "3.5.30", "storagePath": "s3://backups/frozen/orders/nightly-run-f56a7108-9fb6-560579bdc3.db.zst", "etcdRevision": 12, "upcomingRuns": [], "completionTime": "2026-12-27T10:37:49Z", "observedGeneration": 1}	2026-12-27 10:37:47+00	\N
EtcdCluster	frozen	copy	7e458c05-24e9-50d0-b3bc-291f958bfe47	a3a2fd30-5b40-43b6-a717-4542bed631fc	api	1	1	{"tapestry.io/restored-by": "a8a25a5f2b"}	{}	{"pod": {"annotations": {}, "tolerations": [], "antiAffinity": "Preferred", "nodeSelector": {}, "imagePullSecrets": []}, "size": 1, "paused": false, "healing": {"replaceAfter": "5m"}, "storage": {"size": "10Gi"}, "version": "3.5.30", "security": {"tls": {"autoTLS": true, "enabled": true, "validity": "365d", "extraSANs": []}}, "compaction": {"mode": "Periodic", "retention": "1h"}, "repository": "quay.io/coreos/etcd", "deletionPolicy": "Delete", "deletionProtection": false}	{}	\N	{"phase": "Running", "alarms": [], "members": [{"id": "2e5a3e65480b5a9b", "name": "copy-85f03fc08f-0", "role": "Leader", "ready": true, "dbSize": 20480, "peerURL": "https://copy-85f03fc08f-0-0.copy-85f03fc08f.frozen.svc:2380", "podName": "copy-85f03fc08f-0-0", "version": "3.5.30", "nodeName": "node-3", "claimName": "copy-85f03fc08f-0", "clientURL": "https://copy-85f03fc08f-0-0.copy-85f03fc08f.frozen.svc:2379", "dbSizeInUse": 16384}], "leaderID": "2e5a3e65480b5a9b", "requests": {}, "revision": 1000000012, "clusterID": "90c238cae6e79cb6", "conditions": [{"type": "Ready", "reason": "Healthy", "status": "True", "message": "1 of 1 members serve", "lastTransitionTime": "2026-12-27T10:38:25Z", "observedGeneration": 1}, {"type": "Available", "reason": "QuorumHeld", "status": "True", "message": "the cluster has quorum", "lastTransitionTime": "2026-12-27T10:38:25Z", "observedGeneration": 1}, {"type": "Progressing", "reason": "Healthy", "status": "False", "message": "1 of 1 members serve", "lastTransitionTime": "2026-12-27T10:38:25Z", "observedGeneration": 1}, {"type": "Degraded", "reason": "NoFault", "status": "False", "message": "no member is down, and there is no alarm", "lastTransitionTime": "2026-12-27T10:38:18Z", "observedGeneration": 1}, {"type": "VersionAdvisory", "reason": "NoKnownFlaw", "status": "False", "message": "the version has no known flaw", "lastTransitionTime": "2026-12-27T10:38:18Z", "observedGeneration": 1}], "quotaBytes": 4294967296, "lastSyncTime": "2026-12-27T10:38:25Z", "restoredFrom": ["17855cedf4833df2"], "readyReplicas": 1, "retainedClaims": [], "clientEndpoints": ["https://copy-client.frozen.svc:2379"], "externalEndpoints": [], "observedGeneration": 1, "certificatesExpireAt": "2027-12-27T10:38:18Z"}	2026-12-27 10:38:18+00	\N
EtcdRestore	frozen	failed	7bc2aa3e-8867-40cf-97c6-f9d5ea5331b2	4aea6a26-4792-494a-9a83-059b67efc170	api	1	1	{}	{}	{"location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "missing.db", "storageType": "S3"}, "clusterName": "never", "restoreType": "New", "clusterTemplate": {"pod": {"antiAffinity": "Preferred"}, "size": 1, "paused": false, "healing": {"replaceAfter": "5m"}, "storage": {"size": "10Gi"}, "version": "3.5.30", "security": {"tls": {"autoTLS": true, "enabled": true, "validity": "365d"}}, "compaction": {"mode": "Periodic", "retention": "1h"}, "repository": "quay.io/coreos/etcd", "deletionPolicy": "Delete", "deletionProtection": false}, "allowRevisionRollback": false}	{}	\N	{"phase": "Failed", "source": {"location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "missing.db", "storageType": "S3"}}, "requests": {}, "startTime": "2026-12-27T10:38:25Z", "conditions": [{"type": "Ready", "reason": "RestoreFailed", "status": "False", "message": "s3://backups/missing.db: the object does not exist", "lastTransitionTime": "2026-12-27T10:38:25Z", "observedGeneration": 1}, {"type": "Stalled", "reason": "RestoreFailed", "status": "True", "message": "s3://backups/missing.db: the object does not exist", "lastTransitionTime": "2026-12-27T10:38:28Z", "observedGeneration": 1}], "completionTime": "2026-12-27T10:38:28Z"}	2026-12-27 10:38:25.587777+00	\N
EtcdRestore	frozen	new	61c8879b-7dc4-4519-a807-1930a5ac4706	ad185b64-2cef-40b3-b80c-397dc57af3e3	api	1	1	{}	{}	{"backupName": "plain", "clusterName": "copy", "restoreType": "New", "clusterTemplate": {"pod": {"antiAffinity": "Preferred"}, "size": 1, "paused": false, "healing": {"replaceAfter": "5m"}, "storage": {"size": "10Gi"}, "version": "3.5.30", "security": {"tls": {"autoTLS": true, "enabled": true, "validity": "365d"}}, "compaction": {"mode": "Periodic", "retention": "1h"}, "repository": "quay.io/coreos/etcd", "deletionPolicy": "Delete", "deletionProtection": false}, "allowRevisionRollback": false}	{}	\N	{"phase": "Completed", "source": {"sha256": "f5b859035a2da5429743658ea045e9af6a5adc701943d740791375aa6f88a407", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/plain-98c21fd771.db", "storageType": "S3"}, "clusterID": "17855cedf4833df2", "backupName": "plain"}, "requests": {}, "startTime": "2026-12-27T10:38:18Z", "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the cluster copy serves the restored data", "lastTransitionTime": "2026-12-27T10:38:25Z", "observedGeneration": 1}], "completionTime": "2026-12-27T10:38:25Z", "restoredCluster": "copy", "observedGeneration": 1}	2026-12-27 10:38:17.971077+00	\N
ClusterBinding		no-secret	b9bb7b49-a836-4120-8467-1a2948756059	b9bb7b49-a836-4120-8467-1a2948756059	kubernetes	1	1	{}	{}	{"secretRef": {"name": "missing", "namespace": "tapestry-system"}, "mountNamespace": "tapestry"}	{}	\N	{"phase": "Failed", "requests": {}, "nodeCount": 0, "conditions": [{"type": "Connected", "reason": "SecretNotFound", "status": "False", "message": "kubeconfig secret tapestry-system/missing not found", "lastTransitionTime": "2026-12-27T10:37:16Z", "observedGeneration": 1}, {"type": "Ready", "reason": "SecretNotFound", "status": "False", "message": "kubeconfig secret tapestry-system/missing not found", "lastTransitionTime": "2026-12-27T10:37:16Z", "observedGeneration": 1}, {"type": "Synced", "reason": "NotConnected", "status": "False", "message": "the mirror is stopped, and nothing is removed from it, until the cluster answers", "lastTransitionTime": "2026-12-27T10:37:16Z", "observedGeneration": 1}], "lastAttempt": "1/none", "csiNodeCount": 0, "nextRetryTime": "2026-12-27T10:40:46Z"}	2026-12-27 10:37:16+00	\N
EtcdRestore	frozen	replace	7a02e80a-3315-4469-b4f5-a64fedbc932c	7a02e80a-3315-4469-b4f5-a64fedbc932c	kubernetes	1	1	{}	{}	{"backupName": "both", "clusterName": "orders", "restoreType": "Replace", "allowRevisionRollback": false}	{}	\N	{"phase": "Completed", "source": {"sha256": "efa6622a33f1926e127fbc40e815e34dabd649f13378978a844a039aad61aafb", "location": {"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "object": "frozen/orders/both-b0fdd06ca3.db.zst.age", "storageType": "S3"}, "clusterID": "17855cedf4833df2", "backupName": "both", "identitySecret": "age"}, "requests": {}, "startTime": "2026-12-27T10:38:30Z", "undoClaim": "orders-78d85e5ed3-0", "conditions": [{"type": "Ready", "reason": "Completed", "status": "True", "message": "the cluster orders serves the restored data", "lastTransitionTime": "2026-12-27T10:39:15Z", "observedGeneration": 1}], "completionTime": "2026-12-27T10:39:15Z", "restoredCluster": "orders", "replacedClusterID": "17855cedf4833df2", "observedGeneration": 1}	2026-12-27 10:38:30+00	\N
EtcdCluster	frozen	orders	a5323276-01ae-41dc-a062-f528aad7ebf8	181350a0-3c26-4813-a70e-fbd89603aba4	api	3	3	{"team": "shop"}	{"example.com/note": "frozen"}	{"pod": {"antiAffinity": "Preferred"}, "size": 3, "paused": false, "healing": {"replaceAfter": "5m"}, "storage": {"size": "1Gi"}, "version": "3.5.30", "security": {"tls": {"autoTLS": true, "enabled": true, "validity": "365d"}}, "compaction": {"mode": "Periodic", "retention": "1h"}, "repository": "quay.io/coreos/etcd", "deletionPolicy": "Delete", "deletionProtection": false}	{"rotate-ca": "5c94c797-de88-4387-a5fc-f8182c1cd6c1"}	\N	{"phase": "Upgrading", "alarms": [], "members": [{"id": "46e9a62e43e38066", "name": "orders-78d85e5ed3-3", "role": "Leader", "ready": true, "dbSize": 20480, "peerURL": "https://orders-78d85e5ed3-3-0.orders-78d85e5ed3.frozen.svc:2380", "podName": "orders-78d85e5ed3-3-0", "version": "3.5.30", "nodeName": "node-1", "claimName": "orders-78d85e5ed3-3", "clientURL": "https://orders-78d85e5ed3-3-0.orders-78d85e5ed3.frozen.svc:2379", "dbSizeInUse": 16384}, {"id": "c4c66967d8951e19", "name": "orders-78d85e5ed3-4", "role": "Unknown", "ready": false, "dbSize": 20480, "message": "member orders-78d85e5ed3-4: it has no pod; if that lasts, `kubectl describe statefulset orders-78d85e5ed3-4` says what refuses it", "peerURL": "https://orders-78d85e5ed3-4-0.orders-78d85e5ed3.frozen.svc:2380", "podName": "orders-78d85e5ed3-4-0", "version": "3.5.30", "claimName": "orders-78d85e5ed3-4", "clientURL": "https://orders-78d85e5ed3-4-0.orders-78d85e5ed3.frozen.svc:2379", "dbSizeInUse": 16384}, {"id": "d9daf4fd1c8a5fad", "name": "orders-78d85e5ed3-5", "role": "Follower", "ready": true, "dbSize": 20480, "peerURL": "https://orders-78d85e5ed3-5-0.orders-78d85e5ed3.frozen.svc:2380", "podName": "orders-78d85e5ed3-5-0", "version": "3.5.30", "nodeName": "node-2", "claimName": "orders-78d85e5ed3-5", "clientURL": "https://orders-78d85e5ed3-5-0.orders-78d85e5ed3.frozen.svc:2379", "dbSizeInUse": 16384}], "leaderID": "46e9a62e43e38066", "progress": {"done": 2, "unit": "members", "total": 3}, "requests": {}, "revision": 1000000024, "clusterID": "23a0cc1a42ab982e", "conditions": [{"type": "Ready", "reason": "NoPod", "status": "False", "message": "member orders-78d85e5ed3-4: it has no pod; if that lasts, `kubectl describe statefulset orders-78d85e5ed3-4` says what refuses it", "lastTransitionTime": "2026-12-27T10:39:21Z", "observedGeneration": 3}, {"type": "Available", "reason": "QuorumHeld", "status": "True", "message": "the cluster has quorum", "lastTransitionTime": "2026-12-27T10:38:59Z", "observedGeneration": 3}, {"type": "Progressing", "reason": "NoPod", "status": "True", "message": "member orders-78d85e5ed3-4: it has no pod; if that lasts, `kubectl describe statefulset orders-78d85e5ed3-4` says what refuses it", "lastTransitionTime": "2026-12-27T10:39:20Z", "observedGeneration": 3}, {"type": "Degraded", "reason": "NoFault", "status": "False", "message": "no member is down, and there is no alarm", "lastTransitionTime": "2026-12-27T10:37:19Z", "observedGeneration": 3}, {"type": "VersionAdvisory", "reason": "NoKnownFlaw", "status": "False", "message": "the version has no known flaw", "lastTransitionTime": "2026-12-27T10:37:19Z", "observedGeneration": 3}], "quotaBytes": 429496728, "lastSyncTime": "2026-12-27T10:39:23Z", "restoredFrom": ["17855cedf4833df2"], "readyReplicas": 2, "lastBackupTime": "2026-12-27T10:37:49Z", "retainedClaims": ["orders-78d85e5ed3-0", "orders-78d85e5ed3-1", "orders-78d85e5ed3-2"], "clientEndpoints": ["https://orders-client.frozen.svc:2379"], "externalEndpoints": [], "observedGeneration": 2, "certificatesExpireAt": "2027-12-27T10:37:18Z"}	2026-12-27 10:37:18.057587+00	\N
EtcdBackup	frozen	nightly	6aa398c7-bc75-4e00-a49a-f3b19bd261da	20348e04-1b68-4aae-bd2d-7598133185f2	api	4	2	{}	{}	{"s3": {"bucket": "backups", "endpoint": "http://10.77.0.1:9000", "credentialsSecret": "s3"}, "verify": false, "suspend": true, "schedule": "0 3 * * *", "timeZone": "Europe/Paris", "clusterName": "orders", "compression": true, "storageType": "S3", "deletionPolicy": "Retain", "retentionPolicy": {"maxAge": "30d", "maxBackups": 30}}	{}	\N	{"phase": "Scheduled", "requests": {"run": {"token": "92f61b3b-10fa-4f0f-a763-a199915aa8f7"}}, "conditions": [{"type": "Ready", "reason": "Scheduled", "status": "True", "message": "the schedule is in force", "lastTransitionTime": "2026-12-27T10:37:46Z", "observedGeneration": 2}], "nextRunTime": "2026-12-28T01:00:00Z", "upcomingRuns": ["2026-12-28T01:00:00Z", "2026-12-29T01:00:00Z", "2026-12-30T01:00:00Z", "2026-12-31T01:00:00Z", "2027-01-01T01:00:00Z"], "lastSuccessTime": "2026-12-27T10:37:49Z", "lastScheduleTime": "2026-12-27T10:37:46Z", "observedGeneration": 2, "lastSuccessfulBackup": "nightly-run-f56a7108-9fb6"}	2026-12-27 10:37:46.55791+00	\N
\.


--
-- Name: changes_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.changes_serial_seq', 313, true);


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (serial);


--
-- Name: changes changes_revision_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_revision_key UNIQUE (revision);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: idempotency_keys idempotency_keys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (actor, key);


--
-- Name: operations operations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);


--
-- Name: resources resources_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (kind, namespace, name);


--
-- Name: events_by_namespace; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX events_by_namespace ON public.events USING btree (namespace, id);


--
-- Name: events_by_target; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX events_by_target ON public.events USING btree (kind, namespace, name, id);


--
-- Name: operations_by_namespace; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX operations_by_namespace ON public.operations USING btree (namespace, id);


--
-- Name: operations_by_target; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX operations_by_target ON public.operations USING btree (kind, namespace, name, id);


--
-- Name: operations_open; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX operations_open ON public.operations USING btree (kind, namespace, name) WHERE (finished_at IS NULL);


--
-- Name: resources_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX resources_due ON public.resources USING btree (kind) WHERE (generation > applied_generation);


--
-- Name: events added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER added AFTER INSERT ON public.events FOR EACH ROW EXECUTE FUNCTION public.record_change();


--
-- Name: resources added_or_removed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER added_or_removed AFTER INSERT OR DELETE ON public.resources FOR EACH ROW EXECUTE FUNCTION public.record_change();


--
-- Name: operations changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER changed AFTER INSERT OR UPDATE ON public.operations FOR EACH ROW EXECUTE FUNCTION public.record_change();


--
-- Name: resources changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER changed AFTER UPDATE ON public.resources FOR EACH ROW WHEN (((((((((old.id IS DISTINCT FROM new.id) OR (old.origin IS DISTINCT FROM new.origin)) OR (old.generation IS DISTINCT FROM new.generation)) OR (old.labels IS DISTINCT FROM new.labels)) OR (old.annotations IS DISTINCT FROM new.annotations)) OR (old.spec IS DISTINCT FROM new.spec)) OR (old.status IS DISTINCT FROM new.status)) OR (old.deleted_at IS DISTINCT FROM new.deleted_at))) EXECUTE FUNCTION public.record_change();


--
-- PostgreSQL database dump complete
--


