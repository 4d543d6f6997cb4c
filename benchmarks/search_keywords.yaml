# What a model would search for, by the id of a request in search_sets.py. Model-labelled, from the
# request alone, and in English as the search tool asks. Commas part the queries of one call.
"0001597c": create website design
"00023138": search cheap flights
"00052698": search jobs
"0006dbf5": religious prayer teachings
"000939fb": find reliable car to buy
"00096ffa": movie release date
"001329c2": search apartments Japan
"00151e9a": create custom T-shirt
"00188fef": product catalog manual
"00196cf5": NFT collection analytics
"001a72c6": local influenza health risk
"001f850c": track and review decisions
"0029c09d": Java code examples explanation
"002b1804": create promotional video
"002f6f06": YouTube video transcript
"00309b5e": restaurant reservation Japan
"0032a030": find domain name
"003445d4": financial analysis industry
"00389410": Substack newsletter summary
"003c641d": check domain availability price
"003d7b37": website interface design resources
"003d8602": cryptocurrency price correlation
"003f0559": road trip route map
"0040ee19": search articles software testing
"004771a3": weather forecast
"00499245": travel attractions theme parks
"00499b43": learn programming practice coding
"0049b4eb": visual programming diagram
"004c13b5": create questionnaire form
"0050b524": search hotels
"0051d0de": surf spots wave conditions
"0054f1a3": gift ideas
"0056d17f": historical stock prices
"00578f46": search Coursera courses certificates
"00582016": list catalog contents product stock number
"005af719": search podcast episodes
"005c9b96": e-commerce store customer support
"00600ec6": cribbage hand score
"0061f392": Magic card rulings
"00680dd0": manage to-do list reminders
"006a710a": find discount code coupon
"00749197": air quality forecast
"0077bcb0": search open-source repositories contributors
"007a0f13": find meeting transcript
"007e778f": create meme
"00818dcb": orchestras performances
"0085087a": find and read poetry
"0086f8a9": basketball game schedule tickets
"0088794e": create diagram
"008c97ed": website security assessment
"009223f4": search code examples
"00974a83": search products smartphone
"009b85c0": find lawyer Japan
"009d949d": video summary insights
"009e25f2": time travel history game
"009e5252": chat with League of Legends champions
"009fc551": IELTS speaking practice
"00a2df53": create questionnaire survey
"00a3ac3e": review website sales copy
"00a3c46a": competitor PPC ads
"00a59df8": search PDF document
"00b04e70": Google Trends top searches
"00b5867f": count players by hand
"00b6e6b7": find meme
"00ba83d7": find local plumber service
"00bab76a": search apartments real estate
"00bb6494": search online courses
"00bcf290": find mentor
"00c150f5": search photos
"00c9f114": create portfolio website
"00cb5d28": search history information landmark
"00ce16b2": soccer match lineups
"00cefac2": search research papers
"00d27e70": product deals discounts reviews
"00d384eb": latest news Italy
"00d4704c": currency conversion
"00d52922": search hotels resorts
"00d86873": countries life expectancy
"00db07e7": nonprofit foundation information
"00e2474b": search PubMed papers
"00ea798d": search budget hotels
"00eb4164": create app
"00ecef74": compare product prices Australia
"00f71486": create Reflect note
"00f9b72b": share notebooks notes
"0105d47c": list conductors
"0110b96f": list train stations passengers
"014b1dea": count catalog contents
"01560ecd": list cities status
"016c1ca6": list customers
"017f8a26": list cinemas capacity
"01891f84": list contestants
"01b21f57": tv network logo images
"01b3d9a7": clubs players
"01f1f74c": list visitors membership level
"01f46ba4": employees evaluation awards
"02208157": count match losers
"02231876": count card types
"022f1a8b": list car makers by year
"023a0444": students enrolled courses
"0245da19": list catalog entries
"0254b4b8": list students enrolled degree program
"026be476": count continents
"027ec8ac": count transactions by investor
"02a1915c": manufacturers products
"02c07ef9": singers songs
"02e96908": list airports
"02f459aa": list students last login date
"03d7077f": average car weight by year
"03f87655": count singers by citizenship
"03ff4404": tv series share
"0455daa7": students course enrollment
"046f31bc": count flights by airline
"0485beb6": list singers nationality
"04c4ed28": orchestras record company
"051cd71c": list players birth date
"05558ac7": list students by registration date
"055d5e43": high schoolers likes
"05866648": furniture components
"05b1f920": shops hiring employees
"05b23e59": treatment types cost
"05bae37c": list students by graduation date
"05c25106": poker players earnings height
"05d2e231": players rankings
"05e945e4": count singers
"0621542e": course authors login name
"06311611": count likes by student
"063ca35c": list sections description
"0669abd2": card types transactions
"06a99de2": countries life expectancy region
"06c87877": list documents
"06df521d": countries life expectancy official language
"0722124f": car models mpg
"07479251": count cities population district
"0755e440": count train stations
"07727f19": faculty courses building
"0779446f": airlines flights count
"07d910ab": list catalog publishers
"07dc8c1b": count templates by type code
"080aeb74": list orchestras record format
"0816737e": singers concerts
"081723e2": course authors address
"0820f50c": tv show cast, person birthday
"08264b4e": count flights by airline airport
"084ff9ef": professionals treatments
"088f54fe": courses student enrollment
"08945d53": count ships
"08b68f8e": recently played tracks, follow artist
"08c3dcea": list visitors membership level
"08c6d110": country population language
"08d03a45": airlines flights source airport
"0942cfa7": list singers birth year
"09556d7c": count templates
"09624495": similar tv shows, trending tv
"099cfad2": country languages continent
"09a1b482": count singers
"09ba7dea": list documents description template
"09fbbb25": singers age country
"0a02cadd": catalog entries attributes
"0a16bd33": list clubs
"0a477791": list charges amount
"0ab692dc": currently playing track
"0af8c100": list customer orders shipping charge
"0b025763": parties hosts
"0b08ae5c": stadiums concerts
"0b157013": club players points
"0b3e9f9d": list farm competitions
"0b4ea9a0": singers song name
"0b5dc879": list subjects
"0b600bb8": artist top tracks, create playlist
"0b68bb92": catalog publishers
"0b7d2146": courses student enrollment
"0ba2313e": count paragraphs
"0bc836ab": high schoolers likes
"0bcbc749": count likes by student
"0be53ef4": list cities population
"0be90a7c": attribute data type
"0c144113": count high schoolers by grade
"0c29a19c": students course enrollment
"0c330c65": matches loser rank
"0c475b2f": players ranking points
"0c5b52ea": professionals dog treatments
"0c8fffcc": students friends
"0c96da36": documents paragraphs count
"0cb6e166": count high schoolers by grade
"0d06d98d": count players by country
"0d323ea0": students friends
"0d618839": set repeat mode
"0d732243": count customer cards
"0d74a198": professionals treatments
"0dac4d8f": count templates by type
"0dbdbb68": list transactions share count
"0dc8111f": conductors orchestras
"0de2f338": competitions country type
"0dfbc7d5": matches winners age rank
"0e088f7f": list scientists
"0e1fe48f": students friends grade
"0e219f4c": dog owners
"0e423844": city population district
"0e6b56ca": competitions host city
"0e84bb4e": top rated movies, movie director credits
"0e903f40": scientists assigned to projects
"0eccc780": list performances share
"0ed16081": list orchestras record company
"0ed4f6dd": list competitions
"0eee2b45": list singers citizenship
"0f480998": airlines flights airports
"0f501d38": players ranking points
"0f62290a": phones stock
"0f7e257c": search tracks, start playback
"0f813c2c": add track to playback queue
"0f966903": transcript courses enrollment
"0fab8e9b": count hosts by nationality
"0faee4d8": count degrees by department
"0ffac07c": countries population area continent
"1007735f": count high schoolers by grade
"100fd75e": enrolled students grades
"10133e8c": high schoolers friends likes
"1014e67e": count shops by location
"1020e3ec": count stadiums by country
"10267ef2": list charges cost
"103bc2cd": list documents by name
"10484712": courses student enrollment
"10550441": playlist tracks, follow artists
"1076c8c4": orchestras performances
"1081e459": count players by hand
"1099feb7": students minor department
"10a249aa": get section description
"10a2b800": stadiums concerts
"10aaa69f": movie cast, person images
"10af0b90": count parties
"10d455e5": visitors museum tickets spent
"10f83a06": department minor students
"110b7239": count matches by year
"112f3ad6": count matches
"112fc279": cars weight year
"113c618a": list countries independence year
"113d36da": count match losers
"119b5158": high schoolers friends
"11b97208": count degree programs
"12230aef": customers mailshots outcome code
"125ca46d": farms cows
"126d13d4": matches winner loser age
"12af8c84": movie details rating
"12b63083": students pets
"12bd3c7f": students likes
"12beca59": movie collection details
"12bed39a": unfollow artist, skip to next track
"12dc1508": count people by nationality
"133173a0": clubs players
"134b5184": enrolled students grades
"13b10b1c": tv episode images
"13d51e71": list high schoolers by grade
"1400d53d": parties hosts
"14684de4": cartoons tv channel
"14a4bf2c": list treatments cost date
"1610a487": person movie credits
"1a5cc558": movie cast credits
"1a89d949": tv episode details
"1ad98746": person tv credits
"1b5cd91c": company logo images
"1e56ce2c": collection movies, movie poster images
"1f1272fb": trending tv, network details
"1f152261": rename playlist
"201b47e1": create playlist
"24996fb5": tv show cast credits
"26123517": tv show details episode count
"280542e8": person movie credits
"2b61aadd": movie details, company details
"2c730750": create playlist, add track to playlist
"2c8f0b37": pause playback, set volume, skip to next
"2ec95c4b": similar tv shows
"2f4d2d57": popular movies, movie keywords
"30976358": movie details genre
"31896271": movie credits, person details
"33957ced": remove saved track from library
"34cac0d2": company details
"36ce8040": person movie credits
"38601626": add track to playlist
"399d9814": tv show recommendations
"3add0421": tv shows on the air
"3c37e552": followed artists, artist top tracks, save tracks
"3cebccd6": remove tracks from playlist
"3dd0125c": tv shows on the air, tv cast
"3f20fe07": movie release date
"3f8ac251": popular people
"40474c91": tv network details
"43103c5e": tv show details
"433e1f78": tv season credits, movie credits
"43a276df": popular tv shows, company details
"472476e2": set volume
"48e33886": movie reviews
"4932a6cc": discover movies by rating language year
"498d4d1e": movie release date
"4a497ff1": movie credits, tv credits, person birthday
"4aa87e7b": tv show reviews
"4bc8ed94": skip to next track, set volume
"4ca6b3ab": similar movies, person movie credits
"4d04d42b": collection details, movie release dates
"50a33a4e": movie cast credits
"538eb26c": tv season credits
"53fe4f4d": tv show details, company details
"553ad27a": get album, follow artist
"5586f0f7": latest movie, movie cast
"570de96c": pause playback, set volume, resume playback
"57ed35fd": remove track from playlist
"580009fc": collection details, movie release date
"5c0183bf": similar tv shows
"5dd182f1": popular tv shows, tv keywords
"5f927e16": saved tracks, start playback, set repeat mode
"60bd9a42": person tv credits
"654cc046": company logo images
"66c61c62": movie credits, person movie credits
"6e6fb710": trending tv, tv show reviews
"6ee8326f": tv episode guest stars
"703fe20e": user top artists, artist tracks
"72991122": currently playing track, save track
"72f82573": artist albums
"74403177": trending tv, tv poster images
